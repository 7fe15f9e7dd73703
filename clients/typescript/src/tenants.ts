// What an admin's key can do.
import { EffectCalls } from "./effects.js";
import type * as api from "./schema.js";
import { type Json, path } from "./wire.js";

type Paging = { after?: string | null; limit?: number };

export class AdminCalls extends EffectCalls {
  /** A page of tenants. For the next, pass its `cursor` as `after`. */
  async tenants(query: Paging = {}): Promise<api.TenantPage> {
    return this.wire.call("GET", path("tenants"), { query });
  }

  async tenant(tenant: string): Promise<api.Tenant> {
    return this.wire.call("GET", path("tenants", tenant));
  }

  /** Creates a tenant, or replaces its `vars`. */
  async putTenant(tenant: string, body: api.TenantRequest = {}): Promise<api.Tenant> {
    return this.wire.call("PUT", path("tenants", tenant), { body });
  }

  /** Its keys and credentials go at once, and its effects in the background. */
  async deleteTenant(tenant: string, query: { force?: boolean } = {}): Promise<api.Tenant> {
    return this.wire.call("DELETE", path("tenants", tenant), { query, repeatable: false });
  }

  /** All that is stored of the tenant but its credentials. It must fit in memory. */
  async exportTenant(tenant: string) {
    return (await this.wire.call<{ lines: { type: string; data: Json }[] }>("GET", path("tenants", tenant, "export")))
      .lines;
  }

  /** A page of who changed what. */
  async tenantChanges(tenant?: string, paging: Paging = {}): Promise<api.TenantChangePage> {
    return this.wire.call("GET", path("tenant-changes"), { query: { tenant, ...paging } });
  }

  /** Moves every stored credential to the present `encryption_key`. */
  async reseal(): Promise<api.Resealed> {
    return this.wire.call("POST", path("encryption", "reseal"));
  }

  async tenantKeys(tenant: string) {
    return this.#list<api.TenantKey>(tenant, "keys");
  }

  /** The answer has the key's token, which is never shown again. */
  async createKey(tenant: string, body: api.KeyRequest): Promise<api.NewKey> {
    return this.wire.call("POST", path("tenants", tenant, "keys"), { body, repeatable: false });
  }

  /** Gives the key a new token. The old one goes on working for `overlap_seconds`. */
  async rotateKey(tenant: string, name: string, body: api.RotationRequest = {}): Promise<api.NewKey> {
    return this.wire.call("POST", path("tenants", tenant, "keys", name, "rotate"), { body, repeatable: false });
  }

  async deleteKey(tenant: string, name: string) {
    return this.#delete(tenant, "keys", name);
  }

  async connections(tenant: string) {
    return this.#list<api.TenantConnection>(tenant, "connections");
  }

  /** Credentials are never given back. */
  async connection(tenant: string, name: string): Promise<api.TenantConnection> {
    return this.wire.call("GET", path("tenants", tenant, "connections", name));
  }

  /** Sets the tenant's own credentials for a connection. */
  async putConnection(tenant: string, name: string, body: api.ConnectionRequest): Promise<api.TenantConnection> {
    return this.wire.call("PUT", path("tenants", tenant, "connections", name), { body });
  }

  async deleteConnection(tenant: string, name: string) {
    return this.#delete(tenant, "connections", name);
  }

  /** Sets one end user's credentials. A submit picks them with `account`. */
  async putAccount(
    tenant: string,
    connection: string,
    account: string,
    body: api.AccountRequest,
  ): Promise<api.TenantAccount> {
    return this.wire.call("PUT", path("tenants", tenant, "connections", connection, "accounts", account), { body });
  }

  async deleteAccount(tenant: string, connection: string, account: string) {
    return this.#delete(tenant, "connections", connection, "accounts", account);
  }

  async endpoints(tenant: string) {
    return this.#list<api.TenantEndpoint>(tenant, "endpoints");
  }

  /** Sets an address for the tenant's own outbound events. */
  async putEndpoint(tenant: string, name: string, body: api.EndpointRequest): Promise<api.TenantEndpoint> {
    return this.wire.call("PUT", path("tenants", tenant, "endpoints", name), { body });
  }

  async deleteEndpoint(tenant: string, name: string) {
    return this.#delete(tenant, "endpoints", name);
  }

  async #list<One>(...parts: string[]): Promise<One[]> {
    return (await this.wire.call<{ data: One[] }>("GET", path("tenants", ...parts))).data;
  }

  async #delete(...parts: string[]): Promise<void> {
    await this.wire.call("DELETE", path("tenants", ...parts), { repeatable: false });
  }
}
