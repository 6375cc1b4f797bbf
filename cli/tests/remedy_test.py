"""Compares the remedies of `migsim status` on small random dumps with a search of every plan.

The dumps are synthetic. The search shares no code with migsim, and knows the rules from the manual.
Usage: remedy_test.py MIGSIM [CASES [FIRST_SEED]]
"""
import collections
import itertools
import json
import math
import random
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any, Iterator, Optional

Object = dict[str, Any]
Device = tuple[int, int]  # A GPU and a start slice.

GPU = "nvidia.com/gpu"
PRODUCT = "NVIDIA H100 80GB HBM3"
# An H100's profiles: NVIDIA's id, the memory slices, and where an instance may start.
PROFILES = {"1g.10gb": (19, 1, range(7)), "2g.20gb": (14, 2, [0, 2, 4]), "3g.40gb": (9, 4, [0, 4]),
            "4g.40gb": (5, 4, [0]), "7g.80gb": (0, 8, [0])}
BALANCED = {"1g.10gb": 2, "2g.20gb": 1, "3g.40gb": 1}
PROTECTIONS = [{"karpenter.sh/do-not-disrupt": "true"},
               {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"},
               {"descheduler.alpha.kubernetes.io/prefer-no-eviction": "true"}]
HARMLESS = [{"karpenter.sh/do-not-disrupt": "false"}, {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}]
HOST = "kubernetes.io/hostname"
TIME = "2026-03-02T08:00:00Z"


@dataclass(eq=False)
class Pod:
    name: str
    wants: str  # A resource or a profile.
    count: int
    cpu: int
    priority: int = 0
    owner: str = ""
    app: str = ""
    zone: str = ""
    tolerates: bool = False
    annotations: Object = field(default_factory=dict)
    device: Optional[Device] = None
    group: str = ""
    rule: str = ""  # A "port", or how it keeps from its group: by "host", by "zone", or in a "spread" over zones.


@dataclass(eq=False)
class Node:
    name: str
    gpus: int
    offers: dict[str, int]  # Empty if its instances are made on demand.
    cpu: int
    zone: str
    tainted: bool
    cordoned: bool
    pods: list[Pod] = field(default_factory=list)


Held = list[tuple[Pod, Optional[Device]]]


def slices(profile: str, device: Device) -> set[Device]:
    return {(device[0], device[1] + i) for i in range(PROFILES[profile][1])}


def places(pod: Pod, node: Node, held: Held, minding_rules: bool = True) -> list[Optional[Device]]:
    if minding_rules and (node.cordoned or (node.tainted and not pod.tolerates) or pod.zone not in ("", node.zone)):
        return []
    if pod.cpu + sum(other.cpu for other, _ in held) > node.cpu:
        return []
    if pod.wants not in PROFILES:
        used = sum(other.count for other, _ in held if other.wants == pod.wants)
        return [None] if used + pod.count <= node.offers.get(pod.wants, 0) else []
    taken = {one for other, device in held if device for one in slices(other.wants, device)}
    return [(gpu, start) for gpu in range(0 if node.offers else node.gpus) for start in PROFILES[pod.wants][2]
            if not taken & slices(pod.wants, (gpu, start))]


def keeps_apart(pod: Pod, node: Node, held: dict[Node, Held]) -> bool:
    for where, pods in held.items():
        for other, _ in pods:
            rules = (pod.rule, other.rule) if pod.group == other.group else ()
            if (where is node and ("host" in rules or pod.rule == other.rule == "port")) or \
                    (where.zone == node.zone and "zone" in rules):
                return False
    return True


def keeps_spread(pod: Pod, node: Node, held: dict[Node, Held]) -> bool:
    counts = {where.zone: 0 for where in held if pod.zone in ("", where.zone)}
    for where in held:
        if where.zone in counts:
            counts[where.zone] += sum(other.group == pod.group for other, _ in held[where])
    return counts[node.zone] == min(counts.values())


def fit_in_order(steps: Any, held: dict[Node, Held], minding_spread: bool) -> bool:
    if not steps:
        return True
    pod, nodes, *given = steps[0]
    return any(fit_in_order(steps[1:], {**held, node: held[node] + [(pod, device)]}, minding_spread)
               for node in nodes for device in places(pod, node, held[node])
               if given in ([], [device]) and keeps_apart(pod, node, held)
               and (pod.rule != "spread" or not minding_spread or keeps_spread(pod, node, held)))


def all_fit(steps: list[Any], held: dict[Node, Held]) -> bool:
    """A step is a pod, the nodes that it may go to, and perhaps the device that it must get.

    Only a spread depends on the order in which the pods get their places.
    """
    return all(fit_in_order([step], held, False) for step in steps) and fit_in_order(steps, held, False) and \
        any(fit_in_order(order, held, True) for order in itertools.permutations(steps))


@dataclass
class Cluster:
    nodes: list[Node]
    pending: list[Pod]
    budgets: dict[str, Object]  # By the app that each covers.

    def running(self) -> list[Pod]:
        return [pod for node in self.nodes for pod in node.pods]

    def without(self, gone: Any) -> dict[Node, Held]:
        return {node: [(pod, pod.device) for pod in node.pods if pod not in gone] for node in self.nodes}

    def allowed(self, app: str) -> int:
        budget = self.budgets[app]
        if "status" in budget:
            return int(budget["status"]["disruptionsAllowed"])
        count = sum(pod.app == app for pod in self.running())
        (key, amount), = budget["spec"].items()
        amount = math.ceil(int(amount[:-1]) * count / 100) if isinstance(amount, str) else amount
        return int(max(0, count - amount) if key == "minAvailable" else min(count, amount))

    def may_move(self, pods: Any, waiting: Pod) -> bool:
        return all(pod.owner not in ("", "DaemonSet") and pod.annotations not in PROTECTIONS
                   and pod.priority <= waiting.priority for pod in pods) and \
            all(sum(pod.app == app for pod in pods) <= self.allowed(app) for app in self.budgets)

    def fewest_moves(self, waiting: Pod) -> Optional[int]:
        movable = [pod for pod in self.running() if self.may_move([pod], waiting)]
        for count in range(4):
            for moved in itertools.combinations(movable, count):
                if self.may_move(moved, waiting) and \
                        all_fit([(pod, self.nodes) for pod in (waiting, *moved)], self.without(moved)):
                    return count
        return None


def random_pod(dice: random.Random, kind: str, name: str, is_large: bool) -> Pod:
    wants, count = GPU, dice.choice([2, 3, 4] if is_large else [1, 1, 1, 2])
    if kind == "fixed":
        wants, count = "nvidia.com/mig-" + dice.choice(list(BALANCED)), dice.choice([2, 2, 3] if is_large else [1])
    elif kind == "dynamic":
        wants, count = dice.choice(list(PROFILES)[1:] if is_large else ["1g.10gb", "1g.10gb", "2g.20gb", "3g.40gb"]), 1
    return Pod(name, wants, count, dice.choice([1, 1, 2, 5]),
               dice.choice([0, 10, 10] if is_large else [0] * 8 + [5, 20]),
               zone=dice.choice([""] * 10 + ["a", "b"]), tolerates=dice.random() < 0.4)


def random_cluster(dice: random.Random, kind: str) -> Cluster:
    nodes = []
    for number in range(dice.randint(2, 4)):
        gpus = 4 if kind == "whole" else 2 if kind == "fixed" else dice.choice([1, 1, 2])
        offers = {"whole": {GPU: gpus}, "dynamic": {},
                  "fixed": {"nvidia.com/mig-" + name: each * gpus for name, each in BALANCED.items()}}[kind]
        node = Node(f"n{number}", gpus, offers, dice.choice([10, 32, 32]), dice.choice("ab"),
                    dice.random() < 0.15, dice.random() < 0.08)
        for serial in range(dice.randint(*{"whole": (1, 3), "fixed": (4, 7), "dynamic": (2, 4)}[kind])):
            pod = random_pod(dice, kind, f"p{number}-{serial}", False)
            pod.app = dice.choice(["", "", "x", "y"])
            unbudgeted = ["Job"] * 4 + ["", "DaemonSet"]
            pod.owner = dice.choice(["ReplicaSet", "StatefulSet"] + ([] if pod.app else unbudgeted))
            pod.annotations = dice.choice(PROTECTIONS + HARMLESS + [{}] * 25)
            free = places(pod, node, [(other, other.device) for other in node.pods], False)
            if free:
                pod.device = dice.choice(free)
                node.pods.append(pod)
        nodes.append(node)
    limits: list[Object] = [{"spec": {"minAvailable": 1}}, {"spec": {"minAvailable": "50%"}},
                            {"spec": {"maxUnavailable": 1}}, {"spec": {"maxUnavailable": "50%"}},
                            {"spec": {"maxUnavailable": 2}, "status": {"disruptionsAllowed": dice.randint(0, 1)}}]
    return Cluster(nodes, [random_pod(dice, kind, f"w{i}", True) for i in range(4)],
                   {app: dice.choice(limits) for app in "xy" if dice.random() < 0.6})


def add_rules(dice: random.Random, cluster: Cluster) -> None:
    rules = {group: dice.choice(["host", "host", "zone", "spread", "spread"]) for group in "gh"}
    for pods in [node.pods for node in cluster.nodes] + [[pod] for pod in cluster.pending]:
        for pod in pods:
            pod.group = dice.choice(["", "", "g", "h"])
            pod.rule = dice.choice([rules.get(pod.group, "")] * 3 + [""])
        if pods and dice.random() < 0.3:
            dice.choice(pods).rule = "port"


def device_name(profile: str, device: Device) -> str:
    return f"gpu-{device[0]}-mig-{profile.replace('.', '')}-{PROFILES[profile][0]}-{device[1]}"


def node_objects(node: Node) -> Iterator[Object]:
    labels = {"zone": node.zone, GPU + ".product": PRODUCT.replace(" ", "-"), GPU + ".count": str(node.gpus),
              HOST: node.name, "nvidia.com/mig.strategy": "mixed"}
    yield {"apiVersion": "v1", "kind": "Node", "metadata": {"name": node.name, "labels": labels},
           "spec": {"unschedulable": node.cordoned, "taints": [{"key": "own", "effect": "NoSchedule"}] * node.tainted},
           "status": {"allocatable": {"cpu": node.cpu, "memory": "1Ti", "pods": 110, **node.offers}}}
    devices = [{"name": device_name(profile, (gpu, start)), "consumesCounters": [{"counterSet": f"gpu-{gpu}"}],
                "attributes": {"type": {"string": "mig"}, "profile": {"string": profile},
                               "productName": {"string": PRODUCT}}}
               for gpu in range(node.gpus) for profile in PROFILES for start in PROFILES[profile][2]]
    if not node.offers:
        yield {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": node.name},
               "spec": {"driver": "gpu.nvidia.com", "nodeName": node.name, "pool": {"name": node.name},
                        "devices": devices}}


def pod_objects(pod: Pod, node: Optional[Node]) -> Iterator[Object]:
    limits: Object = {"cpu": pod.cpu}
    spec: Object = {"containers": [{"name": "c", "resources": {"limits": limits}}], "priority": pod.priority,
                    "nodeSelector": {"zone": pod.zone} if pod.zone else {},
                    "tolerations": [{"key": "own", "operator": "Exists"}] * pod.tolerates}
    if node:
        spec["nodeName"] = node.name
    term = {"topologyKey": HOST if pod.rule == "host" else "zone",
            "labelSelector": {"matchLabels": {"group": pod.group}}}
    if pod.rule == "port":
        spec["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    elif pod.rule == "spread":
        spec["topologySpreadConstraints"] = [{**term, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]
    elif pod.rule:
        spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    if pod.wants in PROFILES:
        spec["resourceClaims"] = [{"name": "c", "resourceClaimName": pod.name}]
        test = f"device.attributes['gpu.nvidia.com'].profile == '{pod.wants}'"
        request = {"deviceClassName": "mig.nvidia.com", "selectors": [{"cel": {"expression": test}}]}
        claim: Object = {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": pod.name},
                         "spec": {"devices": {"requests": [{"name": "r", "exactly": request}]}}}
        if node and pod.device:
            claim["status"] = {"allocation": {"devices": {"results": [
                {"request": "r", "driver": "gpu.nvidia.com", "pool": node.name,
                 "device": device_name(pod.wants, pod.device)}]}}}
        yield claim
    else:
        limits[pod.wants] = pod.count
    yield {"apiVersion": "v1", "kind": "Pod", "spec": spec, "status": {"phase": "Running" if node else "Pending"},
           "metadata": {"name": pod.name, "creationTimestamp": TIME, "labels": {"app": pod.app, "group": pod.group},
                        "annotations": pod.annotations,
                        "ownerReferences": [{"kind": pod.owner, "name": "o", "controller": True}] * bool(pod.owner)}}


def dump(cluster: Cluster, dice: random.Random) -> str:
    items = [item for node in cluster.nodes for item in node_objects(node)]
    items += [item for node in cluster.nodes for pod in node.pods for item in pod_objects(pod, node)]
    items += [item for pod in cluster.pending for item in pod_objects(pod, None)]
    items += [{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": app}, **budget,
               "spec": {**budget["spec"], "selector": {"matchLabels": {"app": app}}}}
              for app, budget in cluster.budgets.items()]
    dice.shuffle(items)
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


def check_plan(cluster: Cluster, waiting: Pod, remedy: Object) -> None:
    pods = {"default/" + pod.name: pod for pod in cluster.running()}
    nodes = {node.name: node for node in cluster.nodes}
    moved = [pods[move["pod"]] for move in remedy["moves"]]
    steps = [(waiting, remedy["node"], remedy.get("devices"))]
    steps += [(pods[move["pod"]], move["to"], move.get("to_devices")) for move in remedy["moves"]]
    assert len(set(moved)) == len(moved) and cluster.may_move(moved, waiting), "a pod that must stay is moved"
    assert all_fit([(pod, [nodes[name]], (devices[0]["gpu"], devices[0]["start"]) if pod.wants in PROFILES else None)
                    for pod, name, devices in steps], cluster.without(moved)), f"{waiting.name}'s plan does not fit"
    labelled = [word for line in remedy["commands"] for word in line.split() if word.startswith("pod/")]
    assert sorted(labelled) == sorted("pod/" + pod.name for pod in moved), "the commands evict other pods"
    closed = {node.name for node in cluster.nodes if node.cordoned}
    after = set(closed)
    for words in (line.split()[1:] for line in remedy["commands"]):
        names = {word for word in words if word in nodes}
        after = after - names if words[0] == "uncordon" else after | names
    assert after == closed, "the commands leave other nodes cordoned than they found"


def check_advice(cluster: Cluster, waiting: Pod, advice: list[Object]) -> None:
    def fits(pod: Pod, node: Node) -> bool:
        held = {other: pods for other, pods in cluster.without([]).items() if other.name != node.name}
        return all_fit([(pod, [node])], {**held, node: [(other, other.device) for other in node.pods]})

    def changed(thing: Any, **changes: Any) -> Any:
        return type(thing)(**{**vars(thing), **changes})

    def renewed(node: Node) -> Any:
        return changed(node, pods=[pod for pod in node.pods if pod.owner == "DaemonSet"])

    helps = {"toleration": lambda node: fits(changed(waiting, tolerates=True), node),
             "selector": lambda node: fits(changed(waiting, zone=""), node),
             "uncordon": lambda node: fits(waiting, changed(node, cordoned=False)),
             "nodes": lambda node: fits(waiting, renewed(node))}
    if any(pod.rule in ("zone", "spread") for pod in [waiting, *cluster.running()]):
        helps["nodes"] = lambda node: all_fit([(waiting, [new := changed(renewed(node), name="new")])],
                                              {**cluster.without([]), new: [(pod, pod.device) for pod in new.pods]})
    for kind, test in helps.items():
        named = [each["node"] for each in advice if each["kind"] == kind]
        right = [node.name for node in cluster.nodes if test(node)]
        assert set(named) <= set(right) and bool(named) == bool(right), f"{kind}: {named}, and not one of {right}"


def check_case(migsim: str, seed: int, seen: collections.Counter[str]) -> None:
    dice = random.Random(seed)
    kind = ["whole", "fixed", "dynamic"][seed % 3]
    cluster = random_cluster(dice, kind)
    if seed % 2:
        add_rules(dice, cluster)
    printed = subprocess.run([migsim, "status", "--json", "-"], input=dump(cluster, dice), text=True,
                             capture_output=True, check=False)
    assert printed.returncode == 0, printed.stderr
    answers = {each["pod"]: each for each in json.loads(printed.stdout)["pending"]}
    for waiting in cluster.pending:
        answer = answers["default/" + waiting.name]
        remedy = answer["remedy"]
        fewest = cluster.fewest_moves(waiting)
        assert (answer["cause"] == "queue") == (fewest == 0), f"{waiting.name} has the cause {answer['cause']}"
        if remedy:
            check_plan(cluster, waiting, remedy)
            assert remedy["fewest"] == bool(fewest), f"{waiting.name} has fewest: {remedy['fewest']}"
        elif fewest is None:
            check_advice(cluster, waiting, answer["advice"])
        found = len(remedy["moves"]) if remedy else 0
        assert found == fewest if fewest is not None else found not in (1, 2, 3), \
            f"{waiting.name} has {found} moves, and the search finds {fewest}"
        seen[f"{kind}, {min(found, 2)} moves" if fewest != 0 else "fits"] += 1


def main() -> None:
    cases, first = (int(text) for text in (sys.argv[2:] + ["60", "90"][len(sys.argv) - 2:]))
    seen: collections.Counter[str] = collections.Counter()
    for seed in range(first, first + cases):
        try:
            check_case(sys.argv[1], seed, seen)
        except AssertionError as error:
            sys.exit(f"seed {seed}: {error}")
    print(dict(sorted(seen.items())))
    if len(seen) < 10:
        sys.exit("some kind of cluster never needed no move, one move or several")


if __name__ == "__main__":
    main()
