#!/usr/bin/env bash
# Installs the named third-party programs that the tests run, unless they are there already.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

# once NAME INSTALLER SPEC...: the stamp is written last and holds the specs, so an interrupted
# install and a changed version both lead to a new one.
once() {
    local directory="$TOOLS/$1" installer=$2
    shift 2
    if [ "$(cat "$directory/.installed" 2>/dev/null)" = "$*" ]; then return; fi
    mkdir -p "$TOOLS"
    "$installer" "$directory" "$@"
    echo "$*" >"$directory/.installed"
}

pip_install() {
    say "Installing $2 from PyPI into $1"
    pip_into "$1" "$2"
}

# For the large environments, which pip takes minutes over.
uv_install() {
    local directory=$1 uv="$TOOLS/uv/bin/uv"
    shift
    install uv
    say "Installing $* from PyPI into $directory"
    "$uv" venv --quiet --clear --python "$TOOLS/uv/bin/python" "$directory"
    "$uv" pip install --quiet --python "$directory" "$@"
}

npm_install() {
    local directory=$1
    shift
    install node
    say "Installing $* from npm into $directory"
    rm -rf "$directory"
    mkdir -p "$directory"
    PATH="$TOOLS/node/bin:$PATH" npm install --prefix "$directory" \
        --ignore-scripts --save-exact --no-audit --no-fund --loglevel=error "$@"
}

# The conda-forge package has no promtool.
prometheus_install() {
    if have apt-get; then
        say "Unpacking Debian's $2 package into $1"
        apt_unpack "$1" download "$2"
        # Later releases of the package split promtool off.
        if [ ! -x "$1/usr/bin/promtool" ]; then
            apt_unpack "$1" download "$2" promtool
        fi
    elif have prometheus && have promtool; then
        mkdir -p "$1/usr/bin"
        ln -sf "$(command -v prometheus)" "$(command -v promtool)" "$1/usr/bin/"
    else
        die "Put prometheus and promtool on PATH (brew install prometheus) and retry."
    fi
}

system_install() {
    if PATH="$PATH:/usr/sbin" have "$1"; then return; fi
    have apt-get || die "Install $1 with your system's package manager, put it on PATH and retry."
    apt_install "$1"
}

install() {
    case $1 in
        localstripe) once localstripe pip_install localstripe==1.15.10 ;;
        radicale) once radicale pip_install radicale==3.9.3 ;;
        uv) once uv pip_install uv ;;
        node) once node conda_install nodejs=24 ;;
        # Keep the pin: the name's highest version belongs to an unrelated, older package.
        emulate) once emulate npm_install emulate@0.12.2 ;;
        mcp-git) once mcp-git uv_install mcp-server-git==2026.10.19 ;;
        mcp-memory) once mcp-memory npm_install @modelcontextprotocol/server-memory@2026.8.31 ;;
        gitea) once gitea conda_install gitea=1.25 ;;
        compose) once compose conda_install docker-compose ;;
        typescript)
            once typescript npm_install typescript@5.9.3 openapi-typescript@7.13.0 @types/node@24 ai@7.1.5 zod@4.6.7 ;;
        codegen) once codegen uv_install datamodel-code-generator==0.114.0 ;;
        frameworks)
            once frameworks uv_install httpx2==2.18.2 openai-agents==0.28.0 pydantic-ai-slim==2.82.0 \
                langchain==1.7.1 livekit-agents==1.8.10 llama-index-tools-mcp==0.6.0 google-genai==3.12.0 ;;
        # These do not import under version 2 of the MCP SDK, which LlamaIndex needs.
        frameworks-mcp1)
            once frameworks-mcp1 uv_install 'mcp==1.*' autogen-ext==0.7.5 smolagents==1.26.0 mcpadapt==0.1.19 ;;
        prometheus) once prometheus prometheus_install prometheus ;;
        chromium | pgbouncer) system_install "$1" ;;
        *) die "No such tool: $1" ;;
    esac
}

for tool in "$@"; do install "$tool"; done
