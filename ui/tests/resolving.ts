// The sources leave out the endings of their imports, as Vite allows and Node does not.
import { registerHooks } from "node:module";

registerHooks({
  resolve: (name, context, next) =>
    next(/^\..*\/[\w-]+$|^\.\/[\w-]+$/.test(name) ? `${name}.ts` : name, context),
});
