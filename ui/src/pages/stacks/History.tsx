import { Link } from "wouter";
import { useList } from "../../api/reading";
import { Card } from "../../components/Layout";
import { Badge } from "../../components/Status";
import { PagedTable } from "../../components/Table";
import { Elapsed, When } from "../../components/Text";
import { to } from "../../lib/address";
import { capitalised } from "../../lib/format";

export function History({ stack }: { stack: string }) {
  return (
    <Card>
      <PagedTable
        from={useList("/stack-operations", { query: { stack } })}
        keyOf={({ id }) => id}
        columns={{
          Operation: ({ id, kind }) => (
            <Link className="name" href={to.operation(stack, id)}>
              {capitalised(kind)} #{id}
            </Link>
          ),
          State: ({ state }) => <Badge state={state} />,
          Message: ({ message }) => <span className="clipped">{message}</span>,
          By: ({ actor }) => actor,
          Asked: ({ created_at }) => <When at={created_at} />,
          Took: ({ created_at, ended_at }) => <Elapsed of={{ started_at: created_at, ended_at }} />,
        }}
      />
    </Card>
  );
}
