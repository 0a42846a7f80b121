// The shape of the module that an export generates.

import type { Tool } from "./protocol.ts";

export declare const PROFILE: string;
export declare const ONLY_READS: boolean;
export declare const TOOLS: Tool[];

export interface Arguments {
  cancel_action: { action_id: string };
}

export interface Results {
  cancel_action: { status: string };
}
