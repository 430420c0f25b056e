import type { Outline } from "../model";

export const OBJECT = "Kubernetes::Object";

const pods = (name: string, container: object, more = {}) => ({
  metadata: { labels: { app: name } },
  spec: { ...more, containers: [{ name: "main", ...container }] },
});
const job = (name: string) => ({
  template: pods(name, { image: "busybox:1.37", command: ["date"] }, { restartPolicy: "Never" }),
});

/** By kind: its API, the name that it starts with, and the rest of a manifest that works. */
const STARTERS: Record<string, [string, string, (name: string) => object]> = {
  Namespace: ["v1", "space", () => ({})],
  ConfigMap: ["v1", "settings", () => ({ data: { key: "value" } })],
  Secret: ["v1", "credentials", () => ({ type: "Opaque", stringData: {} })],
  Deployment: [
    "apps/v1",
    "web",
    (name) => ({
      spec: {
        replicas: 1,
        selector: { matchLabels: { app: name } },
        template: pods(name, { image: "nginx:1.29", ports: [{ containerPort: 80 }] }),
      },
    }),
  ],
  Service: ["v1", "web", (name) => ({ spec: { selector: { app: name }, ports: [{ port: 80 }] } })],
  Ingress: [
    "networking.k8s.io/v1",
    "web",
    (name) => ({ spec: { defaultBackend: { service: { name, port: { number: 80 } } } } }),
  ],
  ServiceAccount: ["v1", "account", () => ({})],
  PersistentVolumeClaim: [
    "v1",
    "data",
    () => ({
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    }),
  ],
  Job: ["batch/v1", "task", (name) => ({ spec: job(name) })],
  CronJob: [
    "batch/v1",
    "nightly",
    (name) => ({ spec: { schedule: "0 3 * * *", jobTemplate: { spec: job(name) } } }),
  ],
};

export const KINDS = Object.keys(STARTERS);

/** The properties of a new object of that kind, with a name that no other has. */
export function starter(kind: string, outline: Outline) {
  const [apiVersion, stem, rest] = STARTERS[kind] ?? [];
  if (!stem || !rest) return undefined;
  const taken = outline.resources
    .map(({ propertiesPath }) => [...propertiesPath, "Manifest"])
    .filter((manifest) => outline.at([...manifest, "kind"]) === kind)
    .map((manifest) => outline.at([...manifest, "metadata", "name"]));
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = `${stem}-${number}`;
  return {
    Cluster: { Ref: "Cluster" },
    Manifest: { apiVersion, kind, metadata: { name }, ...rest(name) },
  };
}
