"""What the pages need in order to have something to show."""

import hashlib
import json

from tests.support.objects import config_map
from tradewind.cli.publishing import upload
from tradewind.delivery import service_file

MARKUP = "<img src=x id=injected onerror=alert(1)><b>bold</b>"


def commit_of(service, version):
    return hashlib.sha1(f"{service.name} {version}".encode()).hexdigest()


def publish(service, version, message):
    api, folder = service.fleet.api, service.write(config_map(), values={"tag": version})
    [draft] = upload(api, [service_file.load(folder)])
    origin = {"commit": commit_of(service, version), "message": message}
    api.post("publications", version=version, drafts=[draft | {"origin": origin}])
    service.version = version


def set_metric(site, value, under=""):
    """Has the site answer as Prometheus does."""
    reply = {"data": {"resultType": "scalar", "result": [0, str(value)]}}
    site.pages[f"{under}/api/v1/query"] = 200, json.dumps(reply)


def metric_check(name, connection, **bounds):
    query = {"connection": connection, "query": name}
    return {"name": name, "interval": "1s", "prometheus": query | bounds}


def addresses(*, cluster, service, version, group, rollouts):
    """Of every view, by a name for it."""
    resource = f"cluster={cluster}&kind=Deployment.apps&namespace={service}&name={service}"
    plain = "clusters services rollouts status inventory freezes config audit tokens figures"
    return {
        "overview": "/",
        **{name: f"/{name}" for name in plain.split()},
        "cluster": f"/clusters/{cluster}",
        "explanation": f"/clusters/{cluster}?why={service}/{cluster}",
        "service": f"/services/{service}",
        **{tab: f"/services/{service}?tab={tab}" for tab in ("history", "rules")},
        "deploy": f"/services/{service}/deploy?version={version}&groups={group}",
        **{name: f"/rollouts/{started['id']}" for name, started in rollouts.items()},
        "image": "/inventory?image=envoy",
        "resource": f"/inventory/resource?{resource}",
        **{
            view: f"/inventory/{view}"
            for view in ("applications", "changes", "freshness", "accounts")
        },
        "service-figures": "/figures?tab=services",
    }
