import { Link } from "wouter";
import { useList } from "../../api/reading";
import { Icon } from "../../components/Icon";
import { Card, Page } from "../../components/Layout";
import { Empty } from "../../components/Notices";
import { Badge } from "../../components/Status";
import { PagedTable } from "../../components/Table";
import { When } from "../../components/Text";
import { to } from "../../lib/address";
import { some } from "../../lib/format";

export function Stacks() {
  const design = (
    <Link className="button primary" href="/designer">
      <Icon name="plus" />
      Design a stack
    </Link>
  );
  return (
    <Page
      title="Stacks"
      about="Resources that are made together, each set from one template."
      actions={design}
    >
      <Card>
        <PagedTable
          from={useList("/stacks")}
          keyOf={({ name }) => name}
          columns={{
            Stack: ({ name }) => (
              <Link className="name" href={to.stack(name)}>
                {name}
              </Link>
            ),
            "Last change": ({ name, state, operation_id }) => (
              <Link className="nowrap" href={to.operation(name, operation_id)}>
                <Badge state={state} /> #{operation_id}
              </Link>
            ),
            Message: ({ message }) => <span className="clipped">{message}</span>,
            Owners: ({ owners }) => some(owners) || "the administrators",
            Changed: ({ updated_at }) => <When at={updated_at} />,
          }}
          empty={
            <Empty icon="stack" title="There are no stacks">
              Draw one in the designer, or run <code>tradewind stack apply NAME FILE</code>.
            </Empty>
          }
        />
      </Card>
    </Page>
  );
}
