#!/usr/bin/env bash
# Installs the Postgres server programs if the gateway finds none. No system-wide server is set up.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

# Prints the gateway's own explanation when it finds no Postgres.
look() {
    .venv/bin/python -c '
from app.commands.postgres import binaries
try:
    binaries.find()
except binaries.ClusterError as error:
    raise SystemExit(str(error))' 2>&1
}

apt_has_a_recent_postgres() {
    have apt-get || return 1
    # shellcheck source=/dev/null
    case $(. /etc/os-release && echo "${VERSION_CODENAME:-}") in
        buster | bullseye | bionic | focal) return 1 ;;
    esac
}

install_with_apt() {
    # The package would otherwise create a cluster and start it on port 5432.
    local settings=/etc/postgresql-common/createcluster.d
    mkdir -p "$settings"
    trap 'rm -f /etc/postgresql-common/createcluster.d/readback-gateway.conf' EXIT
    echo "create_main_cluster = false" >"$settings/readback-gateway.conf"
    apt_install postgresql
}

unpack_with_apt() {
    local root="$TOOLS/postgres" program
    say "Unpacking apt's postgresql package, and the libraries it lacks here, into $root"
    apt_unpack "$root" install --download-only --no-install-recommends postgresql
    mkdir -p "$root/bin.new"
    for program in "$root"/usr/lib/postgresql/*/bin/*; do
        cat >"$root/bin.new/${program##*/}" <<WRAPPER
#!/bin/sh
root=\$(dirname "\$(dirname "\$0")")
for libraries in "\$root"/usr/lib/*-linux-* "\$root"/lib/*-linux-*; do
    export LD_LIBRARY_PATH="\$libraries\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
done
exec "\$root${program#"$root"}" "\$@"
WRAPPER
    done
    chmod +x "$root"/bin.new/*
    rm -rf "${root:?}/bin"
    mv "$root/bin.new" "$root/bin"
}

if problem=$(look); then exit 0; fi
if [ -n "${READBACK_PG_BIN:-}" ] && [ "$READBACK_PG_BIN" != "$(pwd -P)/.tools/postgres/bin" ]; then die "$problem"; fi

# Root takes the system's package, as the account that runs Postgres may be unable to enter the checkout.
if is_root && apt_has_a_recent_postgres; then
    install_with_apt
elif have brew && ! is_root; then
    say "Installing postgresql@17 on this system with Homebrew"
    brew install postgresql@17
elif conda_client >/dev/null; then
    conda_install "$TOOLS/postgres" "postgresql>=14"
elif apt_has_a_recent_postgres; then
    unpack_with_apt
else
    die "$problem"
fi

unset READBACK_PG_BIN
if [ -x "$TOOLS/postgres/bin/initdb" ]; then export READBACK_PG_BIN="$TOOLS/postgres/bin"; fi
problem=$(look) || die "$problem"
