import { useEffect, useState } from "react";
import type { ResourceType, Types } from "../model";

/** While the types are asked for again, the last answer stays, and so do the fields. */
export function useType(types: Types, name: string) {
  const [found, setFound] = useState<{ name: string; type?: ResourceType }>();
  useEffect(() => {
    let isWanted = true;
    types.get(name).then((type) => isWanted && setFound({ name, type }));
    return () => {
      isWanted = false;
    };
  }, [types, name]);
  return found?.name === name ? { type: found.type, isLoading: false } : { isLoading: true };
}
