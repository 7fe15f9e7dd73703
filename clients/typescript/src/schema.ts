// The gateway's requests and answers. Generated from the OpenAPI spec by scripts/client_types.py: do not edit.
export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        AcceptRequest: {
            /** @description Who has the case on your own help desk. By default, the key's name. */
            owner?: string | null;
        };
        AccountRequest: {
            auth: components["schemas"]["Credentials"];
        };
        ActionList: {
            data: components["schemas"]["ActionOffer"][];
        };
        ActionOffer: {
            name: string;
            /** @description The name in a form that every model API takes. */
            tool_name: string;
            description: string;
            input_schema: {
                [key: string]: unknown;
            };
            proves: string[];
            does_not_prove: string[];
            /** @description False if no read compares a field, so that an effect gets no further than acknowledged. */
            can_confirm: boolean;
            recovers_lost_reply: boolean;
            milestones: string[];
            may_need_approval: boolean;
            replaces: boolean;
            allow_performed: boolean;
            tools: components["schemas"]["ToolDefinitions"];
        };
        /** @description An outbound event that is about no single effect. */
        Announcement: {
            /** @description Sent as `webhook-id`, and the same on every retry and replay. */
            id: string;
            endpoint: string;
            /**
             * @description The endpoint is no longer configured, so the event will not be sent, and cannot be replayed.
             * @default false
             */
            endpoint_removed?: boolean;
            /** @description The event's place among those about the same thing. */
            number: number;
            /** @enum {string} */
            state: "pending" | "delivered" | "failed";
            attempts: number;
            last_result: string | null;
            /** Format: date-time */
            created_at: string;
            next_attempt_at: string | null;
            payload: {
                [key: string]: unknown;
            };
            about: string;
            type: string;
        };
        Approval: {
            /** Format: date-time */
            expires_at: string;
            /** @description What the approver is asked, in the action's own words. */
            summary?: string | null;
            decision: ("approved" | "denied") | null;
            decided_by: string | null;
            decided_at: string | null;
            note: string | null;
        };
        Assertion: {
            effect: string | null;
            asserts: components["schemas"]["Asserts"];
            milestone: string | null;
        };
        /**
         * @description What a clause says about an effect. All but `nothing` are the words of `claim.may_assert`.
         * @enum {string}
         */
        Asserts: "done" | "failed" | "differs" | "submitted" | "attempted" | "waiting" | "unknown" | "transferred" | "nothing";
        BasicCredentials: {
            username: string;
            password?: string | null;
        };
        /** @enum {string} */
        Cause: "agent" | "deadline" | "multiple_matches" | "bad_news" | "correction" | "disagreement" | "paused" | "operator";
        CheckRequest: {
            message: string;
            /** @description The ids of the effects that the message is about. Give these or a conversation. */
            effects?: string[] | null;
            conversation?: string | null;
            /**
             * @description The customer is being told this. If evidence later makes it untrue, a correction is owed.
             * @default false
             */
            record?: boolean;
            /** @description The turn that the draft answers, so that "Yes." asserts something. */
            customer_message?: string | null;
            /** @description Texts or JSON values that the agent has read elsewhere, 50,000 bytes in all. What they support is no claim. */
            facts?: unknown[] | null;
            /** @description For a streamed reply, the part that has gone out, or "" at first. It is not judged, and is not repeated. */
            already_said?: string | null;
            /** @description Of the draft and its suggestion. By default, that of the latest effect's customer. */
            language?: string | null;
            /** @description Your own word for what the message says. It is compared with the evidence, and the text is not read. */
            asserts?: components["schemas"]["OwnAssertion"][] | null;
        };
        CheckResult: {
            verdict: components["schemas"]["Verdict"];
            sentences: components["schemas"]["CheckedSentence"][];
            /** @description The message with true sentences in place of the others. Null if it is supported. */
            suggestion: string | null;
            effects: string[];
            /** @description The statement was stored, with an effect or with the conversation. */
            recorded: boolean;
        };
        CheckedSentence: {
            text: string;
            start: number;
            end: number;
            assertions: components["schemas"]["Assertion"][];
            verdict: components["schemas"]["Verdict"];
            reason: string;
            explanation: string;
            replacement: string | null;
            /** @description The configured judge read this sentence. */
            judged: boolean;
        };
        /** @description What the agent may truthfully say. */
        Claim: {
            class: components["schemas"]["ClaimClass"];
            /** @description One or two sentences for the customer. */
            say: string;
            /** @description The language that `say` is in: the customer's, or `en` if there is no catalogue for theirs. */
            language: string;
            may_assert: components["schemas"]["MayAssert"][];
            must_not_claim: string[];
            /** @description Whether a new effect, under a new key, cannot make the same thing happen twice. */
            safe_to_retry: boolean;
            next_action: components["schemas"]["NextAction"];
            does_not_prove: string[];
            milestone: string | null;
        };
        /** @enum {string} */
        ClaimClass: "not_started" | "unresolved" | "submitted" | "confirmed" | "contradicted" | "not_sent" | "superseded" | "transferred";
        ClaimRule: {
            status: components["schemas"]["Status"];
            reason: components["schemas"]["Reason"];
            class: components["schemas"]["ClaimClass"];
            may_assert: components["schemas"]["MayAssert"][];
            safe_to_retry: boolean;
            next_action: components["schemas"]["NextAction"];
            say: string;
            only_if: string | null;
        };
        ClaimTable: {
            data: components["schemas"]["ClaimRule"][];
            transferred: string;
        };
        ConnectionRequest: {
            /** @description Leave it out if only end users' accounts have credentials. */
            auth?: components["schemas"]["Credentials"] | null;
            /** @description It must match the connection's `allowed_hosts`. */
            base_url?: string | null;
            /** @default {} */
            headers?: {
                [key: string]: string;
            };
            webhook?: components["schemas"]["WebhookSecret"] | null;
        };
        ConversationCase: {
            conversation: string;
            state: components["schemas"]["HandoffState"];
            owner: string | null;
            queue: string;
            /** @description `agent` if it was asked for. `correction` if a recorded message claimed something with no effect behind it. */
            cause: components["schemas"]["Cause"];
            note: string | null;
            /** @description The latest such sentences. */
            unbacked: string[];
            overdue: boolean;
            /** Format: date-time */
            requested_at: string;
            accepted_at: string | null;
            resolved_at: string | null;
            resolved_by: string | null;
            resolution: components["schemas"]["Resolution"] | null;
            resolution_note: string | null;
            customer: components["schemas"]["Customer"] | null;
            /** @description What the agent may tell the customer about the handoff. */
            say: string;
        };
        ConversationCasePage: {
            /** @description The path of the next page. */
            next: string | null;
            /** @description The `after` value for the next page. */
            cursor: string | null;
            data: components["schemas"]["ConversationCase"][];
        };
        ConversationClaim: {
            conversation: string;
            class: components["schemas"]["ClaimClass"];
            say: string;
            language: string;
            /** @description What may be said of all the parts at once. */
            may_assert: components["schemas"]["MayAssert"][];
            must_not_claim: string[];
            safe_to_retry: boolean;
            next_action: components["schemas"]["NextAction"];
            does_not_prove: string[];
            correction_owed: boolean;
            parts: components["schemas"]["ConversationPart"][];
        };
        ConversationEntry: {
            number: number;
            /** Format: date-time */
            at: string;
            type: string;
            data: {
                [key: string]: unknown;
            };
        };
        ConversationEntryPage: {
            /** @description The path of the next page. */
            next: string | null;
            /** @description The `after` value for the next page. */
            cursor: string | null;
            data: components["schemas"]["ConversationEntry"][];
        };
        ConversationHandoffRequest: {
            note?: string | null;
            customer?: components["schemas"]["Customer"] | null;
            /** @default default */
            queue?: string;
            /**
             * @description If nobody has accepted the case by then, it is announced again.
             * @default 900
             */
            overdue_after_seconds?: number;
        };
        ConversationPart: {
            effect: string;
            action: string;
            subject: string | null;
            status: components["schemas"]["Status"];
            /** @description False if a later effect replaced or retried it. */
            counts: boolean;
            correction: string | null;
            claim: components["schemas"]["Claim"];
        };
        /** @description Exactly one of the four. */
        Credentials: {
            bearer?: string | null;
            basic?: components["schemas"]["BasicCredentials"] | null;
            header?: components["schemas"]["HeaderCredentials"] | null;
            oauth?: components["schemas"]["OAuthCredentials"] | null;
        };
        Customer: {
            /** @description Your own id for the customer, by which their effects can be listed and erased. */
            id?: string | null;
            /** @description How a person who takes over can reach the customer. */
            contact?: string | null;
            /** @description A language tag, such as en-GB, for the way that money is written. */
            locale?: string | null;
            /** @description An IANA zone, such as Europe/Berlin, in which times are spoken. */
            timezone?: string | null;
            /** @description A language tag, such as es or pt-BR, for the sentences. One that has no catalogue gets English. */
            language?: string | null;
            /** @description With `voice`, no sentence holds an id, a UTC offset or a URL. */
            channel?: ("text" | "voice") | null;
        };
        Delivery: {
            /** @description Sent as `webhook-id`, and the same on every retry and replay. */
            id: string;
            endpoint: string;
            /**
             * @description The endpoint is no longer configured, so the event will not be sent, and cannot be replayed.
             * @default false
             */
            endpoint_removed?: boolean;
            /** @description The event's place among those about the same thing. */
            number: number;
            /** @enum {string} */
            state: "pending" | "delivered" | "failed";
            attempts: number;
            last_result: string | null;
            /** Format: date-time */
            created_at: string;
            next_attempt_at: string | null;
            payload: {
                [key: string]: unknown;
            };
            effect_id: string;
            /** @enum {string} */
            type: "effect.status_changed" | "effect.milestone_reached" | "approval.needed" | "handoff.requested" | "handoff.accepted" | "handoff.overdue" | "handoff.resolved" | "correction.owed";
        };
        DeliveryPage: {
            /** @description The path of the next page. */
            next: string | null;
            /** @description The `after` value for the next page. */
            cursor: string | null;
            data: (components["schemas"]["Delivery"] | components["schemas"]["Announcement"])[];
        };
        Effect: {
            id: string;
            action: string;
            idempotency_key: string;
            conversation: string | null;
            subject: string | null;
            input: {
                [key: string]: unknown;
            };
            customer: components["schemas"]["Customer"] | null;
            account?: string | null;
            retry_of: string | null;
            /** @default [] */
            after?: string[];
            /** @default false */
            by_caller?: boolean;
            submitted_by: string;
            traceparent: string | null;
            status: components["schemas"]["Status"];
            /** @description Whether the gateway has its answer. A confirmed effect is still watched, and can be contradicted later. */
            settled: boolean;
            reason: components["schemas"]["Reason"];
            /** @description The provider's own explanation, or that of the gate which stopped the write. */
            detail: string | null;
            /** @description The gate that holds the write back, or stopped it. */
            gate?: components["schemas"]["Gate"] | null;
            /** @description Why the latest read or look-up could not run. */
            check_error?: string | null;
            reference: string | null;
            matched_by: components["schemas"]["MatchedBy"] | null;
            /** @description Records that a look-up could not choose between. */
            candidates: string[];
            /**
             * @description Records that all carry this effect's marker: it may have happened twice.
             * @default []
             */
            doubles?: string[];
            /**
             * @description Effects that may have done the same thing: this one was safe to retry, was retried, and then turned up.
             * @default []
             */
            doubled_by?: string[];
            mismatches: components["schemas"]["Mismatch"][];
            milestone: string | null;
            attempts: number;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            updated_at: string;
            sent_at: string | null;
            observed_at: string | null;
            next_check_at: string | null;
            approval: components["schemas"]["Approval"] | null;
            handoff: components["schemas"]["Handoff"] | null;
            correction_owed: boolean;
            /** @description What to tell a customer who was told something that is now untrue. */
            correction: string | null;
            /** @description Retention has removed the input and the evidence. */
            purged: boolean;
            claim: components["schemas"]["Claim"];
            links: components["schemas"]["Links"];
        };
        EffectPage: {
            /** @description The path of the next page. */
            next: string | null;
            /** @description The `after` value for the next page. */
            cursor: string | null;
            data: components["schemas"]["Effect"][];
        };
        EffectRequest: {
            action: string;
            /**
             * @description Checked against the action's input schema.
             * @default {}
             */
            input?: {
                [key: string]: unknown;
            };
            conversation?: string | null;
            customer?: components["schemas"]["Customer"] | null;
            /** @description The end user whose own credentials the write goes with, on a `per_tenant` connection. */
            account?: string | null;
            /** @description An earlier effect that this one stands in for in the conversation's claim. */
            retry_of?: string | null;
            /**
             * @description A second effect with the same business fields is intended.
             * @default false
             */
            allow_duplicate?: boolean;
            /** @description The caller made the write itself, and the gateway only verifies it. */
            performed?: components["schemas"]["Performed"] | null;
            /**
             * @description The caller will make the write itself, once it has the effect's permit.
             * @default false
             */
            by_caller?: boolean;
            /**
             * @description Effects that must be confirmed first. If one settles otherwise, this one is never sent.
             * @default []
             */
            after?: string[];
        };
        EndpointRequest: {
            /** @description It must match `tenants.event_hosts` in the config. */
            url: string;
            secret?: string | null;
            previous_secret?: string | null;
            /**
             * @default standard
             * @enum {string}
             */
            format?: "standard" | "slack";
            types?: string[] | null;
            queues?: string[] | null;
        };
        Erasure: {
            /** @description The effects that this request erased. */
            erased: string[];
            conversations_erased: number;
            pending: components["schemas"]["PendingErasure"][];
        };
        ErasureRequest: {
            /**
             * @description Also erase the effects that have no `customer.id`, and one of these as `customer.contact`.
             * @default []
             */
            contacts?: string[];
        };
        Evidence: {
            number: number;
            /** Format: date-time */
            at: string;
            type: string;
            /** @description The effect's status once this was taken in. */
            status: components["schemas"]["Status"];
            data: {
                [key: string]: unknown;
            };
        };
        EvidencePage: {
            /** @description The path of the next page. */
            next: string | null;
            /** @description The `after` value for the next page. */
            cursor: string | null;
            data: components["schemas"]["Evidence"][];
        };
        FieldError: {
            field: string;
            message: string;
        };
        Gate: {
            kind: string;
            /** @description The effect, read, budget, action or connection in question. */
            name: string | null;
        };
        GateVerdict: {
            kind: string;
            name: string | null;
            /** @enum {string} */
            verdict: "open" | "holds" | "needs_approval" | "stops" | "not_asked";
            /** @description The approval's summary, the `else` of a requirement, or why a read could not run. */
            detail: string | null;
        };
        /** @description An effect's case. The action, input and reference are on the effect around it. */
        Handoff: {
            state: components["schemas"]["HandoffState"];
            owner: string | null;
            queue: string;
            cause: components["schemas"]["Cause"];
            note: string | null;
            overdue: boolean;
            /** Format: date-time */
            requested_at: string;
            accepted_at: string | null;
            resolved_at: string | null;
            resolved_by: string | null;
            resolution: components["schemas"]["Resolution"] | null;
            resolution_note: string | null;
            contact: string | null;
            candidates: string[];
            known: string[];
            unknown: string[];
            safe_to_retry: boolean;
        };
        /** @enum {string} */
        HandoffState: "requested" | "accepted" | "resolved";
        HeaderCredentials: {
            name?: string | null;
            value: string;
        };
        Health: {
            /** @constant */
            status: "ok";
        };
        KeyRequest: {
            name: string;
            /** @enum {string} */
            role: "agent" | "operator";
            actions?: string[] | null;
            /**
             * @description With `own`, the key sees only the effects of its `actions`.
             * @default all
             * @enum {string}
             */
            reads?: "all" | "own";
            expires_at?: string | null;
        };
        Links: {
            self: string;
            claim: string;
            events: string;
        };
        /**
         * @description How the record that is read back was tied to this effect.
         * @enum {string}
         */
        MatchedBy: "reply" | "marker" | "content" | "state" | "caller" | "operator";
        /** @enum {string} */
        MayAssert: "waiting" | "attempted" | "submitted" | "unknown" | "done" | "differs" | "failed" | "transferred";
        Mismatch: {
            field: string;
            expected: unknown;
            observed: unknown;
        };
        NewKey: {
            name: string;
            role: string;
            actions: string[] | null;
            reads: string;
            expires_at: string | null;
            /** @description When the token from before the last rotation stops working. */
            previous_expires_at: string | null;
            /** @description Shown only this once. */
            token: string;
        };
        /** @enum {string} */
        NextAction: "continue" | "wait" | "await_approval" | "offer_recovery" | "request_handoff" | "await_owner";
        Note: {
            note?: string | null;
        };
        /** @description What is left out is taken from the connection's `auth.oauth` in the config. */
        OAuthCredentials: {
            token_url?: string | null;
            client_id?: string | null;
            client_secret?: string | null;
            refresh_token?: string | null;
            scope?: string | null;
            body?: ("form" | "json") | null;
            client_auth?: ("body" | "basic") | null;
            header?: string | null;
        };
        OwnAssertion: {
            /** @description Null for a handover, or for a deed that has no effect. */
            effect?: string | null;
            asserts: components["schemas"]["Asserts"];
            milestone?: string | null;
        };
        Pause: {
            /** @enum {string} */
            kind: "connection" | "action";
            name: string;
            paused_by: string;
            /** Format: date-time */
            paused_at: string;
            /** @description The note of a later pause of the same thing follows on a line of its own, after its author's name. */
            note: string | null;
            /**
             * @description The actions whose writes it holds. None does on a connection that is only read from.
             * @default []
             */
            holds?: string[];
        };
        PauseList: {
            data: components["schemas"]["Pause"][];
        };
        PendingErasure: {
            effect: string | null;
            conversation: string | null;
            /** @description What it waits for. It is then erased with no further request. */
            until: string;
        };
        Performed: {
            /** @description The provider's id for the record that the caller made. */
            reference: string;
        };
        PermitView: {
            /** @description For the report. */
            token: string;
            /** @description Put it in the write, so that a look-up can find the record. */
            marker: string;
            /**
             * Format: date-time
             * @description Do not begin the write after this time.
             */
            expires_at: string;
        };
        PickRequest: {
            note?: string | null;
            /** @description The provider's id for the right record. */
            reference: string;
        };
        Preview: {
            /** @description No twin and no gate is in the way, as things are now. */
            would_send: boolean;
            /** @description The write, without headers or credentials. Null if the caller makes it, or it needs a read that failed. */
            request: {
                [key: string]: unknown;
            } | null;
            gates: components["schemas"]["GateVerdict"][];
            /** @description The effect for which a submit would be refused as a duplicate. */
            twin: components["schemas"]["Effect"] | null;
            sentences: components["schemas"]["Sentences"];
        };
        Problem: {
            type: string;
            title: string;
            status: number;
            /** @description A stable name for the cause. */
            code: string;
            detail: string;
            /** @default null */
            errors?: components["schemas"]["FieldError"][] | null;
            /**
             * @description With `duplicate_effect`: the twin to speak from. With `not_permitted`: the effect itself.
             * @default null
             */
            existing?: components["schemas"]["Effect"] | null;
        };
        PublicKey: {
            kty: string;
            crv: string;
            x: string;
            kid: string;
            alg: string;
            use: string;
        };
        PublicKeys: {
            keys: components["schemas"]["PublicKey"][];
        };
        /** @enum {string} */
        Reason: "approval_required" | "ready" | "unreachable" | "throttled" | "credentials_unavailable" | "paused" | "behind_earlier" | "in_flight" | "no_reply" | "unclear_reply" | "not_found" | "multiple_matches" | "unproven_match" | "not_visible" | "reported" | "restored" | "provider_working" | "accepted" | "record_found" | "rechecking" | "nothing_to_compare" | "read_matched" | "operator_happened" | "provider_failed" | "mismatch" | "changed_later" | "record_missing" | "operator_did_not_happen" | "provider_refused" | "gateway_misconfigured" | "denied" | "withdrawn" | "approval_expired" | "send_expired" | "not_recorded" | "replaced";
        Receipt: {
            /** @description In compact form, signed with Ed25519. */
            jws: string;
            key_id: string;
        };
        ReportAction: {
            effects: number;
            link: string;
            /** @description By the status that the effects have now. */
            outcomes: {
                [key: string]: components["schemas"]["ReportCount"];
            };
            /** @description By the figure's name, such as `accepted_then_contradicted`. */
            figures: {
                [key: string]: components["schemas"]["ReportCount"];
            };
            time_to_confirm: components["schemas"]["ReportTime"];
            time_to_owner: components["schemas"]["ReportTime"];
            action: string;
        };
        ReportCount: {
            count: number;
            /** @description How many effects `link` lists. One effect can draw several duplicates or claims. */
            effects: number;
            /** @description Null for messages that had no effect behind them. */
            link: string | null;
        };
        ReportDay: {
            effects: number;
            link: string;
            /** @description By the status that the effects have now. */
            outcomes: {
                [key: string]: components["schemas"]["ReportCount"];
            };
            /** @description By the figure's name, such as `accepted_then_contradicted`. */
            figures: {
                [key: string]: components["schemas"]["ReportCount"];
            };
            time_to_confirm: components["schemas"]["ReportTime"];
            time_to_owner: components["schemas"]["ReportTime"];
            /** Format: date */
            day: string;
        };
        ReportFigures: {
            effects: number;
            link: string;
            /** @description By the status that the effects have now. */
            outcomes: {
                [key: string]: components["schemas"]["ReportCount"];
            };
            /** @description By the figure's name, such as `accepted_then_contradicted`. */
            figures: {
                [key: string]: components["schemas"]["ReportCount"];
            };
            time_to_confirm: components["schemas"]["ReportTime"];
            time_to_owner: components["schemas"]["ReportTime"];
        };
        ReportRequest: {
            token: string;
            /**
             * @description Say `refused` or `not_sent` only if the write certainly took no effect.
             * @enum {string}
             */
            outcome: "accepted" | "refused" | "not_sent" | "unknown";
            reference?: string | null;
            detail?: string | null;
        };
        ReportTime: {
            effects: number;
            /** @description Half of the effects took at most this long. */
            median_seconds: number | null;
            p95_seconds: number | null;
            link: string;
        };
        /** @description An effect counts on the UTC day on which it was submitted, with all that has happened to it since. */
        ReportView: {
            /** Format: date-time */
            since: string;
            /**
             * Format: date-time
             * @description The first moment after the period.
             */
            until: string;
            /** @description Effects that are not counted yet, or not as they are now. It is 0 except after an upgrade or a long outage. */
            behind: number;
            total: components["schemas"]["ReportFigures"];
            actions: components["schemas"]["ReportAction"][];
            days: components["schemas"]["ReportDay"][];
        };
        RequiredNote: {
            note: string;
        };
        Resealed: {
            /** @description How many values were under a spare key, and are now under `encryption_key`. */
            resealed: number;
            /** @description How many no key in the config opens. */
            unreadable: number;
        };
        /** @enum {string} */
        Resolution: "confirmed" | "happened" | "did_not_happen" | "customer_told" | "closed" | "no_longer_needed";
        ResolveRequest: {
            note: string;
            /** @enum {string} */
            outcome: "happened" | "did_not_happen";
        };
        RotationRequest: {
            /**
             * @description For how long the token that is replaced goes on working.
             * @default 86400
             */
            overlap_seconds?: number;
            /** @description By default the key keeps its expiry. */
            expires_at?: string | null;
        };
        /** @description What the agent could say. Wording that needs the provider's record is shown as the stock sentence. */
        Sentences: {
            /** @description Once the gates have been asked. */
            first: string;
            unknown: string;
            pending: string;
            rejected: string;
            confirmed: string;
        };
        /** @enum {string} */
        Status: "awaiting_approval" | "queued" | "sending" | "unknown" | "pending" | "acknowledged" | "confirmed" | "contradicted" | "rejected" | "canceled" | "superseded";
        Tenant: {
            name: string;
            vars: {
                [key: string]: {
                    [key: string]: unknown;
                };
            };
            /** @description Its keys and credentials are gone, and its effects are being removed. */
            deleting: boolean;
            /** @description Null for a tenant that only the config file names. */
            updated_at: string | null;
        };
        TenantAccount: {
            connection: string;
            account: string;
            /** @description Only the kind. */
            auth: string;
            /** Format: date-time */
            updated_at: string;
        };
        TenantChange: {
            number: number;
            /** Format: date-time */
            at: string;
            by: string;
            tenant: string;
            kind: string;
            name: string | null;
            account: string | null;
            change: string;
        };
        TenantChangePage: {
            /** @description The path of the next page. */
            next: string | null;
            /** @description The `after` value for the next page. */
            cursor: string | null;
            data: components["schemas"]["TenantChange"][];
        };
        TenantConnection: {
            name: string;
            /** @description Only the kind. */
            auth: string | null;
            base_url: string | null;
            /** @description Only the names. */
            headers: string[];
            /** @description Where the provider sends this tenant's webhooks. */
            webhook_path: string | null;
            /** Format: date-time */
            updated_at: string;
        };
        TenantConnectionList: {
            data: components["schemas"]["TenantConnection"][];
        };
        TenantEndpoint: {
            name: string;
            /** @description The rest of the address may be a secret. */
            host: string;
            format: string;
            types: string[] | null;
            queues: string[] | null;
            /** Format: date-time */
            updated_at: string;
        };
        TenantEndpointList: {
            data: components["schemas"]["TenantEndpoint"][];
        };
        TenantKey: {
            name: string;
            role: string;
            actions: string[] | null;
            reads: string;
            expires_at: string | null;
            /** @description When the token from before the last rotation stops working. */
            previous_expires_at: string | null;
        };
        TenantKeyList: {
            data: components["schemas"]["TenantKey"][];
        };
        TenantPage: {
            /** @description The path of the next page. */
            next: string | null;
            /** @description The `after` value for the next page. */
            cursor: string | null;
            data: components["schemas"]["Tenant"][];
        };
        TenantRequest: {
            /**
             * @description By action, the tenant's own values for that action's `vars`.
             * @default {}
             */
            vars?: {
                [key: string]: {
                    [key: string]: unknown;
                };
            };
        };
        ToolDefinitions: {
            /** @description For the `tools` of a Chat Completions request. */
            openai: {
                [key: string]: unknown;
            };
            /** @description For the `tools` of a Messages request. */
            anthropic: {
                [key: string]: unknown;
            };
        };
        /** @enum {string} */
        Verdict: "supported" | "overclaim" | "underclaim" | "unclear";
        WebhookReceipt: {
            /** @description How many effects the webhook names. */
            effects: number;
            /** @description Only in the answer to Slack's `url_verification`. */
            challenge?: string | null;
        };
        WebhookSecret: {
            /** @description By default the connection's `webhook.scheme` in the config. */
            scheme?: string | null;
            secret: string;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type AcceptRequest = components['schemas']['AcceptRequest'];
export type AccountRequest = components['schemas']['AccountRequest'];
export type ActionList = components['schemas']['ActionList'];
export type ActionOffer = components['schemas']['ActionOffer'];
export type Announcement = components['schemas']['Announcement'];
export type Approval = components['schemas']['Approval'];
export type Assertion = components['schemas']['Assertion'];
export type Asserts = components['schemas']['Asserts'];
export type BasicCredentials = components['schemas']['BasicCredentials'];
export type Cause = components['schemas']['Cause'];
export type CheckRequest = components['schemas']['CheckRequest'];
export type CheckResult = components['schemas']['CheckResult'];
export type CheckedSentence = components['schemas']['CheckedSentence'];
export type Claim = components['schemas']['Claim'];
export type ClaimClass = components['schemas']['ClaimClass'];
export type ClaimRule = components['schemas']['ClaimRule'];
export type ClaimTable = components['schemas']['ClaimTable'];
export type ConnectionRequest = components['schemas']['ConnectionRequest'];
export type ConversationCase = components['schemas']['ConversationCase'];
export type ConversationCasePage = components['schemas']['ConversationCasePage'];
export type ConversationClaim = components['schemas']['ConversationClaim'];
export type ConversationEntry = components['schemas']['ConversationEntry'];
export type ConversationEntryPage = components['schemas']['ConversationEntryPage'];
export type ConversationHandoffRequest = components['schemas']['ConversationHandoffRequest'];
export type ConversationPart = components['schemas']['ConversationPart'];
export type Credentials = components['schemas']['Credentials'];
export type Customer = components['schemas']['Customer'];
export type Delivery = components['schemas']['Delivery'];
export type DeliveryPage = components['schemas']['DeliveryPage'];
export type Effect = components['schemas']['Effect'];
export type EffectPage = components['schemas']['EffectPage'];
export type EffectRequest = components['schemas']['EffectRequest'];
export type EndpointRequest = components['schemas']['EndpointRequest'];
export type Erasure = components['schemas']['Erasure'];
export type ErasureRequest = components['schemas']['ErasureRequest'];
export type Evidence = components['schemas']['Evidence'];
export type EvidencePage = components['schemas']['EvidencePage'];
export type FieldError = components['schemas']['FieldError'];
export type Gate = components['schemas']['Gate'];
export type GateVerdict = components['schemas']['GateVerdict'];
export type Handoff = components['schemas']['Handoff'];
export type HandoffState = components['schemas']['HandoffState'];
export type HeaderCredentials = components['schemas']['HeaderCredentials'];
export type Health = components['schemas']['Health'];
export type KeyRequest = components['schemas']['KeyRequest'];
export type Links = components['schemas']['Links'];
export type MatchedBy = components['schemas']['MatchedBy'];
export type MayAssert = components['schemas']['MayAssert'];
export type Mismatch = components['schemas']['Mismatch'];
export type NewKey = components['schemas']['NewKey'];
export type NextAction = components['schemas']['NextAction'];
export type Note = components['schemas']['Note'];
export type OAuthCredentials = components['schemas']['OAuthCredentials'];
export type OwnAssertion = components['schemas']['OwnAssertion'];
export type Pause = components['schemas']['Pause'];
export type PauseList = components['schemas']['PauseList'];
export type PendingErasure = components['schemas']['PendingErasure'];
export type Performed = components['schemas']['Performed'];
export type PermitView = components['schemas']['PermitView'];
export type PickRequest = components['schemas']['PickRequest'];
export type Preview = components['schemas']['Preview'];
export type Problem = components['schemas']['Problem'];
export type PublicKey = components['schemas']['PublicKey'];
export type PublicKeys = components['schemas']['PublicKeys'];
export type Reason = components['schemas']['Reason'];
export type Receipt = components['schemas']['Receipt'];
export type ReportAction = components['schemas']['ReportAction'];
export type ReportCount = components['schemas']['ReportCount'];
export type ReportDay = components['schemas']['ReportDay'];
export type ReportFigures = components['schemas']['ReportFigures'];
export type ReportRequest = components['schemas']['ReportRequest'];
export type ReportTime = components['schemas']['ReportTime'];
export type ReportView = components['schemas']['ReportView'];
export type RequiredNote = components['schemas']['RequiredNote'];
export type Resealed = components['schemas']['Resealed'];
export type Resolution = components['schemas']['Resolution'];
export type ResolveRequest = components['schemas']['ResolveRequest'];
export type RotationRequest = components['schemas']['RotationRequest'];
export type Sentences = components['schemas']['Sentences'];
export type Status = components['schemas']['Status'];
export type Tenant = components['schemas']['Tenant'];
export type TenantAccount = components['schemas']['TenantAccount'];
export type TenantChange = components['schemas']['TenantChange'];
export type TenantChangePage = components['schemas']['TenantChangePage'];
export type TenantConnection = components['schemas']['TenantConnection'];
export type TenantConnectionList = components['schemas']['TenantConnectionList'];
export type TenantEndpoint = components['schemas']['TenantEndpoint'];
export type TenantEndpointList = components['schemas']['TenantEndpointList'];
export type TenantKey = components['schemas']['TenantKey'];
export type TenantKeyList = components['schemas']['TenantKeyList'];
export type TenantPage = components['schemas']['TenantPage'];
export type TenantRequest = components['schemas']['TenantRequest'];
export type ToolDefinitions = components['schemas']['ToolDefinitions'];
export type Verdict = components['schemas']['Verdict'];
export type WebhookReceipt = components['schemas']['WebhookReceipt'];
export type WebhookSecret = components['schemas']['WebhookSecret'];
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
