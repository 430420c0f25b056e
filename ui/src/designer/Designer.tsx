import "../styles/designer.css";
import { useQuery } from "@tanstack/react-query";
import { use, useEffect, useMemo } from "react";
import { api, bodyOf } from "../api/client";
import { SessionContext } from "../api/session";
import { Page } from "../components/Layout";
import { Loaded } from "../components/Notices";
import { useParams } from "../lib/address";
import { useBusy } from "../lib/busy";
import { type Contents, sheetsOf } from "./project/Project";
import { begin, resume } from "./project/shelf";
import { Start } from "./start/Start";
import { Workbench } from "./workbench/Workbench";

export function Designer() {
  const user = use(SessionContext)?.name ?? "";
  const { draft, stack } = useParams();
  const project = useMemo(() => (draft ? resume(user, draft) : undefined), [user, draft]);
  if (project) return <Workbench key={project.key} project={project} />;
  return stack ? <FromStack user={user} stack={stack} /> : <Start user={user} isLost={!!draft} />;
}

async function contentsOf(stack: string): Promise<Contents> {
  const params = { path: { stack } };
  // In this order, an apply that comes between the two is warned of.
  const { operation_id } = await bodyOf(api.GET("/stacks/{stack}", { params }));
  const { main, files } = await bodyOf(api.GET("/stacks/{stack}/template", { params }));
  return { main, sheets: sheetsOf(files), stack, origin: { stack, operations: [operation_id] } };
}

function FromStack({ user, stack }: { user: string; stack: string }) {
  // Never from the cache: an edit of an older template would undo the applies since.
  const { data, error, refetch } = useQuery({
    queryKey: ["template to edit", stack],
    queryFn: () => contentsOf(stack),
    gcTime: 0,
  });
  useBusy(!error);
  useEffect(() => {
    if (data) begin(user, data, { replace: true });
  }, [data, user]);
  return (
    <Page title={stack} trail={[["Designer", "/designer"]]}>
      <Loaded from={{ data, error, retry: refetch }}>{() => null}</Loaded>
    </Page>
  );
}
