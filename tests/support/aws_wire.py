"""AWS's protocols, as far as a proxy needs them: whose call it is, errors, and pages."""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode, urlsplit
from xml.etree import ElementTree

_SCOPE = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/")
_XML = {"ec2", "elb", "elbv2", "autoscaling", "sts", "iam", "cloudformation"}
_THROTTLED = {
    "ec2": (503, "RequestLimitExceeded"),
    "lambda": (429, "TooManyRequestsException"),
    "tagging": (400, "ThrottledException"),
}
# Where a listing's items are, the token in its answer and in its request, and its largest page.
_EC2, _ECS = ("nextToken", "NextToken", "MaxResults"), ("nextToken", "nextToken", "maxResults")
_ELB = ("NextMarker", "Marker", "PageSize", 400)
LISTINGS = {
    "ec2:DescribeInstances": ("reservationSet", *_EC2, 1000),
    "ec2:DescribeLaunchTemplates": ("launchTemplates", *_EC2, 200),
    "ec2:DescribeImages": ("imagesSet", *_EC2, 1000),
    "ec2:DescribeSecurityGroups": ("securityGroupInfo", *_EC2, 1000),
    "ec2:DescribeVpcs": ("vpcSet", *_EC2, 1000),
    "ec2:DescribeSubnets": ("subnetSet", *_EC2, 1000),
    "autoscaling:DescribeAutoScalingGroups": (
        *("AutoScalingGroups", "NextToken", "NextToken", "MaxRecords", 100),
    ),
    "elb:DescribeLoadBalancers": ("LoadBalancerDescriptions", *_ELB),
    "elbv2:DescribeLoadBalancers": ("LoadBalancers", *_ELB),
    "elbv2:DescribeTargetGroups": ("TargetGroups", *_ELB),
    "ecs:ListClusters": ("clusterArns", *_ECS, 100),
    "ecs:ListServices": ("serviceArns", *_ECS, 100),
    "ecs:ListTasks": ("taskArns", *_ECS, 100),
    "ecs:ListTaskDefinitions": ("taskDefinitionArns", *_ECS, 100),
    "acm:ListCertificates": ("CertificateSummaryList", "NextToken", "NextToken", "MaxItems", 1000),
    "lambda:ListFunctions": ("Functions", "NextMarker", "Marker", "MaxItems", 10_000),
    "tagging:GetResources": (
        *("ResourceTagMappingList", "PaginationToken", "PaginationToken", "ResourcesPerPage", 100),
    ),
    "organizations:ListAccounts": ("Accounts", "NextToken", "NextToken", "MaxResults", 20),
}


@dataclass
class Answer:
    status: int
    body: bytes
    headers: dict = field(default_factory=dict)


class Call:
    def __init__(self, method, path, headers, body):
        self.method, self.path, self.headers, self.body = method, path, headers, body
        self.key, self.region, self.service = _SCOPE.search(headers["Authorization"]).groups()
        self.account, self.status = "", 0
        if target := headers.get("X-Amz-Target"):
            self.action, self.arguments = target.rpartition(".")[2], json.loads(body)
        elif self.service == "lambda":
            url = urlsplit(path)
            paths = {
                r"/[\d-]+/functions/?": "ListFunctions",
                r"/[\d-]+/functions/[^/]+": "GetFunction",
            }
            known = (name for pattern, name in paths.items() if re.fullmatch(pattern, url.path))
            self.action = next(known, path) if method == "GET" else f"{method} {path}"
            self.arguments = dict(parse_qsl(url.query))
        else:
            self.arguments = dict(parse_qsl(body.decode()))
            self.action = self.arguments["Action"]
        if self.service == "elasticloadbalancing":
            self.service = "elb" if self.arguments["Version"] == "2012-06-01" else "elbv2"
        self.listing = LISTINGS.get(f"{self.service}:{self.action}")
        self.is_later_page = bool(self.listing and self.arguments.get(self.listing[2]))

    def __repr__(self):
        return f"{self.account}/{self.region}/{self.service}:{self.action}"

    @property
    def permission(self):
        prefixes = {
            "elb": "elasticloadbalancing",
            "elbv2": "elasticloadbalancing",
            "tagging": "tag",
        }
        return f"{prefixes.get(self.service, self.service)}:{self.action}"

    def unpaged(self):
        """The path and the body that ask for all of a listing."""
        rest = {key: value for key, value in self.arguments.items() if key != self.listing[2]}
        if self.service == "lambda":
            return urlsplit(self.path).path, b""
        return self.path, (urlencode if self.service in _XML else json.dumps)(rest).encode()


def error(call, status, code, message):
    if call.service not in _XML:
        body = json.dumps({"__type": code, "message": message})
        return Answer(status, body.encode(), {"x-amzn-ErrorType": code})
    said = f"<Code>{code}</Code><Message>{message}</Message>"
    if call.service == "ec2":
        body = (
            f"<Response><Errors><Error>{said}</Error></Errors><RequestID>1</RequestID></Response>"
        )
    else:
        body = f"<ErrorResponse><Error><Type>Sender</Type>{said}</Error></ErrorResponse>"
    return Answer(status, body.encode(), {"Content-Type": "text/xml"})


def throttled(call):
    usual = (400, "Throttling" if call.service in _XML else "ThrottlingException")
    return error(call, *_THROTTLED.get(call.service, usual), "Rate exceeded")


def denied(call):
    code = "AccessDenied" if call.service in _XML else "AccessDeniedException"
    code = "UnauthorizedOperation" if call.service == "ec2" else code
    return error(call, 403, code, f"You are not authorized to perform: {call.permission}")


def page_of(call, whole, size):
    key, token, asked_token, asked_size, largest = call.listing
    if int(call.arguments.get(asked_size, 0)) > largest:
        return error(call, 400, "ValidationError", f"{asked_size} must be at most {largest}")
    start = int(call.arguments.get(asked_token, 0))
    end = start + size
    if call.service not in _XML:
        said = json.loads(whole.body)
        assert not said.get(token), "moto has more than one page"
        said |= {key: said[key][start:end]} | ({token: str(end)} if said[key][end:] else {})
        return Answer(200, json.dumps(said).encode(), whole.headers)
    root = ElementTree.fromstring(re.sub(rb' xmlns="[^"]*"', b"", whole.body))
    parent = root.find(f".//{key}/..")
    items = parent.find(key)
    assert not parent.findtext(token), "moto has more than one page"
    if items[end:]:
        found = parent.find(token)
        (ElementTree.SubElement(parent, token) if found is None else found).text = str(end)
    items[:] = items[start:end]
    return Answer(200, ElementTree.tostring(root), whole.headers)
