import { type ComponentType, useEffect, useState } from "react";
import { useBusy } from "../lib/busy";

/**
 * A page whose code is fetched when it is first opened. With `lazy`, React would hold the page back
 * until its stand-in had been shown for 300 ms.
 */
export function later<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  let loaded: ComponentType<Props> | undefined;
  return function Later(props: Props) {
    const [{ Page, error }, setOutcome] = useState({ Page: loaded, error: undefined as unknown });
    useBusy(!Page);
    useEffect(() => {
      if (Page) return;
      load().then(
        (found) => {
          loaded = found;
          setOutcome({ Page: found, error: undefined });
        },
        (error) => setOutcome({ Page: undefined, error }),
      );
    }, [Page]);
    if (error) throw error;
    return Page ? <Page {...props} /> : <div className="skeleton" />;
  };
}
