// OpenClaw is too large to install for every run. `.ci/plugins` checks against its real types.

declare module "openclaw/plugin-sdk/tool-plugin" {
  interface Tool {
    name: string;
    description: string;
    parameters: object;
    execute(args: unknown, config: unknown): unknown;
  }

  export function defineToolPlugin(plugin: {
    id: string;
    name: string;
    description: string;
    configSchema: object;
    tools(define: (tool: Tool) => object): object[];
  }): object;
}
