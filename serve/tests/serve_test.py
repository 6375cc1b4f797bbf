"""Tests `migsim serve` through HTTP, with dumps and a fake API server. Usage: serve_test.py MIGSIM [TEST...]"""
import csv
import json
import os
import random
import ssl
import subprocess
import sys
import tempfile
import time
import unittest

from fake_cluster import (DRIVER, PROFILES, Api, Serve, claim, device_class, memory_slices, node, outside_a_pod, pod,
                          resource_slice, until)

MIGSIM = os.path.abspath(sys.argv.pop(1))
NAMES = ["n9", "n10", "n11"]
PLUGIN_NODES = [node(name, 4) for name in NAMES]
DRA_NODES = [device_class(), *(make(name) for name in NAMES for make in (node, lambda own: resource_slice(own, 2)))]


class Case(unittest.TestCase):
    def save(self, name, text):
        if not hasattr(self, "folder"):
            self.folder = tempfile.TemporaryDirectory()
            self.addCleanup(self.folder.cleanup)
        with open(path := os.path.join(self.folder.name, name), "w", encoding="utf-8") as file:
            file.write(text if isinstance(text, str) else json.dumps({"kind": "List", "items": text}))
        return path

    def start(self, *options, policy="best-fit", **environment):
        environment.setdefault("XDG_RUNTIME_DIR", os.path.dirname(self.save("notes", "")))
        serve = Serve(MIGSIM, "--policy", policy, *options, **environment)
        self.addCleanup(serve.close)
        return serve

    def cluster(self, objects, tls=None):
        self.api = Api(objects, tls)
        self.addCleanup(self.api.close)

    def watch(self, *options, policy="best-fit"):
        self.serve = self.start("--api-server", self.api.url, *options, policy=policy)
        self.serve.await_metric("ready", 1)

    def bind(self, own, name):
        self.api.change(own, {"spec": {"nodeName": name}})

    def submit(self, name, profile, **spec):
        self.api.put(claim(name, profile))
        self.await_claims()
        return self.api.put(pod(name, claims=[name], **spec))

    def await_claims(self):
        self.serve.await_metric('objects{kind="ResourceClaim"}', len(self.api.objects("resourceclaims")))

    def claim(self, name):
        return self.api.objects("resourceclaims")[name]

    def results(self, name):
        return self.claim(name)["status"].get("allocation", {}).get("devices", {}).get("results", [])

    def reserve(self, name, **status):
        self.api.change(self.claim(name), {"status": {"reservedFor": [{"uid": f"pod-{name}"}], **status}})

    def allocate_as_stock(self, name, pool, device):
        result = {"request": "mig", "driver": DRIVER, "pool": pool, "device": device}
        self.reserve(name, allocation={"devices": {"results": [result]}})


class Dumps(Case):
    def dump(self, *more):
        return self.start("--state", self.save("state.json", PLUGIN_NODES + list(more)))

    def test_answers_are_booked_until_the_cluster_is_full(self):
        serve = self.dump(pod("old", 3, nodeName="n11"))
        answers = [serve.filter(pod(f"p{i}", 1), NAMES) for i in range(10)]
        self.assertEqual(answers, [["n11"]] + [["n9"]] * 4 + [["n10"]] * 4 + [[]])
        self.assertIn("default/p0: best-fit ranks n11 first of 3 nodes, with 3 of its 4 GPUs held", serve.log())
        self.assertEqual(serve.metric('answer_seconds_bucket{verb="filter",le="+Inf"}'), 10)

    def test_a_pod_that_comes_again_is_booked_once_and_only_on_offered_nodes(self):
        serve = self.dump()
        self.assertEqual([serve.filter(pod("a", 3), names) for names in (NAMES, NAMES, ["n11", "n10", "new"])],
                         [["n9"], ["n9"], ["n10"]])
        self.assertEqual(serve.metric("gpus_held"), 3)
        self.assertEqual(serve.call("prioritize", {"pod": pod("b", 1), "nodenames": NAMES}),
                         [{"Host": name, "Score": 10 * (name == "n10")} for name in NAMES])

    def test_whole_nodes_come_back_as_they_were_sent(self):
        answer = self.dump().call("filter", {"Pod": pod("a", 1), "Nodes": {"items": PLUGIN_NODES[1:]}})
        self.assertEqual(answer["Nodes"]["items"], [PLUGIN_NODES[1]])

    def test_what_is_not_ours_or_not_understood_keeps_all_nodes(self):
        serve = self.dump()
        self.assertEqual(serve.filter(pod("cpu"), NAMES), NAMES)
        self.assertEqual(serve.filter(pod("odd", 1, cpu="much"), NAMES), NAMES)
        self.assertEqual(serve.filter(pod("elsewhere", 1), ["x", "y"]), ["x", "y"])
        self.assertEqual(serve.metric("pods"), 0)

    def test_evictions_are_vetoed_only_for_a_refused_pod(self):
        serve = self.dump()
        victims = {"n9": {"Pods": [{"UID": "u"}], "NumPDBViolations": 1}}
        self.assertEqual(serve.filter(pod("huge", 5), NAMES), [])
        for name, kept in ("huge", {}), ("other", victims):
            self.assertEqual(serve.call("preempt", {"Pod": pod(name, 5), "NodeNameToMetaVictims": victims}),
                             {"NodeNameToMetaVictims": kept})

    def test_bad_requests_get_a_status_and_do_no_harm(self):
        serve = self.dump()
        for body in b"", b"{", b"[]", b'{"Pod": {}}', b'{"Pod": {}, "NodeNames": [3]}', b"[" * 10000:
            self.assertEqual(serve.send("POST", "/filter", body)[0], 400, body[:40])
        self.assertEqual(serve.send("GET", "/filter")[0], 405)
        self.assertEqual(serve.send("GET", "/other")[0], 404)
        self.assertEqual(serve.send("POST", "/filter", None, {"Content-Length": str(1 << 30)})[0], 413)
        serve.connection.close()
        self.assertEqual(serve.send("GET", "/healthz"), (200, "ok\n"))

    def test_bad_usage_is_refused(self):
        state = self.save("state.json", PLUGIN_NODES)
        self.cluster([])
        for options, message in (
                ([], "there is no cluster to serve"),
                (["--state", self.save("cut.json", '{"kind": "List", "items": [')], "cut.json:1: not valid JSON"),
                (["--state", state, "--listen", "8888:"], "expected an IP address and a port"),
                (["--state", state, "--shadow"], "--shadow compares"),
                (["--api-server", self.api.url.replace("127.0.0.1", "[::ffff:127.0.0.1]")], "could not be verified"),
                (["--api-server", self.api.url.replace("//", "//me:secret@")], "is not of the form")):
            done = subprocess.run([MIGSIM, "serve", "--policy", "best-fit", *options], env=outside_a_pod(),
                                  capture_output=True, text=True, timeout=20, check=False)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)
        self.assertEqual(self.api.requests, [])


class Watches(Case):
    def test_a_burst_is_booked_while_the_watch_lags(self):
        self.cluster(PLUGIN_NODES)
        self.watch()
        self.api.set(is_lagging=True)
        pods = [self.api.put(pod(f"p{i}", 2)) for i in range(6)]
        self.assertEqual([self.serve.filter(own, NAMES)[0] for own in pods], [name for name in NAMES for _ in "ab"])
        self.bind(pods[0], "n9")
        self.api.put(pods[1], "DELETED")
        self.api.set(is_lagging=False)
        self.serve.await_metric("bookings", 4)
        self.assertEqual(self.serve.filter(pod("next", 2), NAMES), ["n9"])

    def test_a_broken_watch_is_resumed_and_an_expired_one_listed_again(self):
        self.cluster(PLUGIN_NODES + [old := pod("old", 3, nodeName="n11")])
        self.watch()
        self.api.set(refused={"pods": 500})
        self.api.break_watches()
        until(lambda: ("pods", "watch") in [request[:2] for request in self.api.requests[-5:]]
              and self.serve.send("GET", "/healthz")[0] == 503, "doubt")
        self.assertEqual(self.serve.filter(pod("a", 1), NAMES), NAMES)
        self.bind(pod("a", 1), "n10")
        self.api.set(refused={})
        self.serve.await_metric("gpus_held", 4)
        self.assertEqual(self.api.requests.count(("pods", "list", None)), 1)
        self.api.set(is_lagging=True)
        self.api.put(old, "DELETED")
        self.api.set(oldest=len(self.api.events), epoch=self.api.epoch + 1, is_lagging=False)
        self.serve.await_metric("gpus_held", 1)

    def test_nodes_come_and_go_and_one_that_cannot_be_read_is_left_out(self):
        self.cluster(PLUGIN_NODES)
        self.api.set(refused=dict.fromkeys(["resourceslices", "deviceclasses", "resourceclaims"], 403))
        self.watch()
        self.assertEqual(self.serve.filter(pod("a", 1), NAMES[1:]), ["n10"])
        self.api.change(PLUGIN_NODES[0], {"status": {"allocatable": {"cpu": "many"}}})
        self.api.put(PLUGIN_NODES[2], "DELETED")
        self.api.put(node("big", 8))
        until(lambda: self.serve.filter(pod("b", 8), ["n9", "big"]) == ["big"], "the new node")
        self.assertEqual((self.serve.metric("nodes"), self.serve.metric("gpus_held")), (2, 9))
        until(lambda: "node n9 is left to the stock scheduler" in self.serve.log(), "the warning")

    def test_a_node_with_impossible_slices_is_left_out(self):
        overlapping = resource_slice("n9", 1)
        for device in overlapping["spec"]["devices"]:
            del device["consumesCounters"]
        self.cluster(DRA_NODES + [overlapping])
        self.watch()
        self.assertEqual(self.serve.metric("nodes"), 2)

    def test_shadow_mode_only_counts(self):
        self.cluster(DRA_NODES + [node("plain", 4), node("plain2", 4)])
        self.watch("--shadow")
        for name, goes_to in ("a", "plain"), ("b", "plain2"):
            self.assertEqual(self.serve.filter(pod(name, 1), ["plain", "plain2"]), ["plain", "plain2"])
            self.bind(pod(name, 1), goes_to)
        own = self.submit("c", "3g.40gb")
        self.assertEqual((self.serve.filter(own, NAMES), self.results("c")), (NAMES, []))
        self.bind(own, "n9")
        self.allocate_as_stock("c", "n9", "gpu-1-mig-3g40gb-9-0")
        for outcome in "same", "other_node", "other_devices":
            self.serve.await_metric(f'shadow_choices_total{{outcome="{outcome}"}}', 1)

    def test_the_certificate_is_verified_and_the_token_never_logged(self):
        key, own, other = (self.save(name, "") for name in ("key", "own", "other"))
        for certificate in other, own:
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                            "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
                            "-out", certificate], check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(own, key)
        self.cluster(PLUGIN_NODES, tls)
        token = ["--token-file", self.save("token", "s3cret\n")]
        misled = self.start("--api-server", self.api.url, "--ca-file", other, *token)
        until(lambda: "cannot watch pods: SSL certificate" in misled.log(), "the refusal")
        self.assertEqual((self.api.requests, misled.filter(pod("a", 1), NAMES)), ([], NAMES))
        self.api.set(refused={"deviceclasses": 403})
        self.serve = self.start("--ca-file", own, *token, KUBERNETES_SERVICE_HOST="127.0.0.1",
                                KUBERNETES_SERVICE_PORT=str(self.api.server_port))
        self.serve.await_metric("ready", 1)
        self.assertIn(("pods", "list", "Bearer s3cret"), self.api.requests)
        until(lambda: "refused Bearer" in self.serve.log(), "the message")
        self.assertNotIn("s3cret", self.serve.log() + misled.log())


class LostReplies(Case):
    """A binding or an allocation has landed, but the scheduler has not heard so, and offers its room again."""

    def lose_api_server(self):
        self.api.set(refused=dict.fromkeys(["nodes", "pods", "resourceclaims"], 500))
        self.api.break_watches()
        self.serve.await_metric("ready", 0)

    def restart(self):
        self.serve.process.terminate()
        self.serve = self.start("--api-server", self.api.url)

    def test_a_booking_counts_through_retries_and_an_outage_until_the_watch_shows_the_pod(self):
        self.cluster(PLUGIN_NODES)
        self.watch()
        self.assertEqual(self.serve.filter(first := self.api.put(pod("first", 3)), NAMES), ["n9"])
        self.lose_api_server()
        self.bind(first, "n9")
        self.assertEqual(self.serve.filter(first, NAMES), NAMES)
        self.assertEqual(self.serve.filter(pod("two", 2), NAMES), NAMES[1:])
        self.assertEqual(self.serve.filter(pod("one", 1), ["n9"]), ["n9"])
        self.assertEqual(self.serve.filter(pod("one more", 1), NAMES), NAMES[1:])
        self.assertEqual(self.serve.filter(pod("no other node", 1), ["n9"]), [])
        self.api.set(refused={})
        self.bind(pod("one", 1), "n10")
        self.serve.await_metric("bookings", 0)
        self.serve.await_metric("ready", 1)
        self.assertEqual(self.serve.filter(pod("no other node", 1), ["n9"]), ["n9"])
        self.assertEqual(self.serve.metric("gpus_held"), 5)

    def test_a_pod_that_comes_again_keeps_its_node_or_counts_on_both(self):
        self.cluster(PLUGIN_NODES)
        self.watch()
        own = self.api.put(pod("a", 4))
        self.assertEqual([self.serve.filter(own, names) for names in (NAMES[1:], NAMES, ["n9"])],
                         [["n10"], ["n10"], ["n9"]])
        self.assertEqual([self.serve.metric(name) for name in ("gpus_held", "pods", "bookings")], [8, 1, 1])
        self.assertEqual(self.serve.filter(pod("b", 4), NAMES), ["n11"])
        self.bind(own, "n10")
        self.serve.await_metric("gpus_held", 8)
        self.assertEqual(self.serve.filter(pod("c", 4), ["n10", "unknown"]), ["unknown"])
        self.assertEqual(self.serve.filter(pod("d", 4), NAMES), ["n9"])

    def test_a_restart_without_the_api_server_spares_the_nodes_that_just_got_pods_or_devices(self):
        self.cluster(DRA_NODES + [node("plain", 4)])
        self.watch(policy="first-fit")
        self.assertEqual(self.serve.filter(pod("a", 4), ["plain"]), ["plain"])
        self.assertEqual(self.serve.filter(self.submit("b", "7g.80gb"), NAMES), [])
        self.lose_api_server()
        self.restart()
        self.assertEqual(self.serve.filter(pod("c", 1), ["plain", "other"]), ["other"])
        self.assertEqual(self.serve.filter(pod("d", claims=["d"]), NAMES), NAMES[1:])
        self.assertEqual(self.serve.filter(pod("cpu"), NAMES), NAMES)
        for folder, _, names in os.walk(os.path.join(self.folder.name, "migsim")):
            for name in names:
                os.utime(os.path.join(folder, name), (time.time() - 121,) * 2)
        self.restart()
        self.assertEqual(self.serve.filter(pod("d", claims=["d"]), NAMES), NAMES)

    def test_the_stock_allocator_is_kept_from_its_own_lost_allocation_until_the_pod_is_bound(self):
        self.cluster(DRA_NODES)
        self.watch(policy="first-fit+kube-default")
        first, second = (self.submit(name, "1g.10gb") for name in "ab")
        self.assertEqual(self.serve.filter(first, NAMES), ["n9"])
        self.allocate_as_stock("a", "n9", "gpu-0-mig-1g10gb-19-0")
        self.serve.await_metric("claims", 1)
        self.assertEqual(self.serve.filter(second, NAMES), [])
        self.bind(first, "n9")
        until(lambda: self.serve.filter(second, NAMES) == ["n9"], "the node")
        self.lose_api_server()  # It cannot see whether the second has got its devices.
        self.assertEqual(self.serve.filter(pod("c", claims=["c"]), NAMES), NAMES[1:])


class Devices(Case):
    def test_the_allocation_has_the_finalizer_and_the_config_and_is_then_confirmed(self):
        config = {"opaque": {"driver": DRIVER, "parameters": {"count": 2, "text": "2", "on": True}}}
        self.cluster(DRA_NODES + [device_class(config=[config]), claim("a", "3g.40gb", config=[config])])
        self.watch(policy="first-fit")
        self.assertEqual(self.serve.filter(pod("a", claims=["a"]), NAMES[1:]), [])
        self.assertEqual(self.claim("a")["metadata"]["finalizers"], ["resource.kubernetes.io/delete-protection"])
        self.assertEqual(self.claim("a")["status"]["allocation"], {
            "devices": {"results": [{"request": "mig", "driver": DRIVER, "pool": "n10",
                                     "device": "gpu-0-mig-3g40gb-9-0"}],
                        "config": [{**config, "source": "FromClass", "requests": ["mig"]},
                                   {**config, "source": "FromClaim"}]},
            "nodeSelector": {"nodeSelectorTerms": [
                {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n10"]}]}]}})
        self.assertEqual(self.serve.filter(pod("a", claims=["a"]), NAMES[1:]), [])  # It has not seen the write.
        self.assertEqual(self.serve.filter(pod("a", claims=["a"]), ["n10"]), ["n10"])

    def test_no_write_where_the_stock_allocator_is_at_work_and_the_reverse(self):
        self.cluster(DRA_NODES)
        self.watch(policy="first-fit")
        odd = claim("odd", "1g.10gb")
        odd["spec"]["devices"]["requests"][0]["exactly"]["tolerations"] = [{"operator": "Exists"}]
        self.api.put(odd)
        self.assertEqual(self.serve.filter(self.submit("a", "1g.10gb"), ["n10"]), [])
        self.assertEqual(self.serve.filter(pod("odd", claims=["odd"]), ["n10"]), [])
        self.assertEqual(self.serve.filter(pod("odd", claims=["odd"]), NAMES), ["n9"])
        self.assertEqual(self.serve.filter(self.submit("b", "1g.10gb"), NAMES), ["n9"])
        self.assertEqual(self.results("odd") + self.results("b"), [])
        self.allocate_as_stock("odd", "n9", "gpu-0-mig-1g10gb-19-1")
        self.allocate_as_stock("b", "n9", "gpu-0-mig-1g10gb-19-0")
        self.assertEqual(self.serve.filter(self.submit("c", "1g.10gb"), NAMES), [])
        self.assertEqual(self.results("c")[0]["device"], "gpu-0-mig-1g10gb-19-2")

    def test_a_clash_with_another_scheduler_is_taken_back(self):
        self.cluster(DRA_NODES)
        self.watch(policy="first-fit")
        own = self.submit("a", "2g.20gb")
        self.assertEqual(self.serve.filter(own, NAMES), [])
        self.submit("theirs", "1g.10gb", schedulerName="other")
        self.allocate_as_stock("theirs", "n9", "gpu-0-mig-1g10gb-19-1")
        until(lambda: not self.results("a"), "the revocation")
        self.serve.await_metric("claims", 1)
        self.assertEqual(self.serve.filter(own, NAMES), [])
        self.assertEqual(self.results("a")[0]["device"], "gpu-0-mig-2g20gb-14-2")

    def test_nothing_is_written_while_another_scheduler_may_allocate(self):
        self.cluster(DRA_NODES + [claim("theirs", "1g.10gb"), pod("theirs", claims=["theirs"], schedulerName="other")])
        self.watch()
        self.assertEqual((self.serve.filter(self.submit("a", "1g.10gb"), NAMES), self.results("a")), (["n9"], []))
        self.assertIn("the scheduler other may be allocating for default/theirs", self.serve.log())

    def test_a_deleted_pod_leaves_no_allocation_and_a_restart_gives_none_twice(self):
        self.cluster(DRA_NODES)
        self.watch(policy="first-fit")
        for name in "ab":
            self.assertEqual(self.serve.filter(self.submit(name, "3g.40gb"), NAMES), [])
        self.serve.process.terminate()
        self.watch(policy="first-fit")
        self.assertEqual(self.serve.filter(self.submit("c", "3g.40gb"), NAMES), [])
        self.assertEqual(len(set().union(*(memory_slices(self.results(name)[0]) for name in "abc"))), 12)
        self.api.put(pod("a"), "DELETED")
        until(lambda: not self.results("a"), "the revocation")
        self.assertTrue(self.results("b"))

    def test_without_the_right_to_write_or_with_the_stock_allocator_only_the_node_is_chosen(self):
        for policy, refused in ("best-fit", {"patch": 403}), ("best-fit+kube-default", {}):
            self.cluster(DRA_NODES)
            self.api.set(refused=refused)
            self.watch(policy=policy)
            self.assertEqual([self.serve.filter(self.submit(name, "7g.80gb"), NAMES) for name in "abc"],
                             [["n9"], ["n9"], ["n10"]])
            self.assertEqual(self.results("a"), [])


class Simulator(Case):
    """Pods come and go, and a node's labels change on the way, so that the model is rebuilt."""
    PODS = int(os.environ.get("PODS", 36))

    def simulate(self, policy, nodes, make):
        draw, history = random.Random(1), []
        for i in range(self.PODS):
            *claims, own = make(f"p{i}", draw)
            start, end = (f"2026-01-01T{at // 3600:02}:{at // 60 % 60:02}:{at % 60:02}Z"
                          for at in (2 * i, 2 * (i + draw.randrange(5)) + 1))
            own["metadata"]["creationTimestamp"] = start
            status = {"phase": "Succeeded", "startTime": start,
                      "containerStatuses": [{"state": {"terminated": {"finishedAt": end}}}]}
            history.append((start, end, claims, own, {**own, "status": status}))
        self.save("nodes.json", nodes)
        self.save("pods.json", [own for _, _, claims, _, done in history for own in (*claims, done)])
        scenario = "{cluster: [{file: nodes.json}], workload: [{file: pods.json}], speed: false}"
        return history, self.pod_log(policy, scenario)

    def pod_log(self, policy, scenario):
        done = subprocess.run([MIGSIM, "run", self.save("s.yaml", scenario), "--policy", policy, "--pods", "-"],
                              capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return {row["name"]: row for row in csv.DictReader(done.stdout.splitlines())}

    def replay(self, policy, nodes, make, place):
        history, expected = self.simulate(policy, nodes, make)
        self.cluster(nodes)
        self.watch(policy=policy)
        running = []
        for i, (start, end, claims, own, _) in enumerate(history):
            for ended in [entry for entry in running if entry[0] < start]:
                running.remove(ended)
                for gone in ended[1:]:
                    self.api.put(gone, "DELETED")
            self.serve.await_metric("pods", len(running))
            self.serve.await_metric("claims", len(running) * len(claims))
            if i % (self.PODS // 3) == 11:
                count = self.serve.metric("rebuilds_total")
                self.api.change(node("n10"), {"metadata": {"labels": {"round": str(i)}}} if claims else
                                {**nodes[1], "metadata": {"labels": {**nodes[1]["metadata"]["labels"], "n": str(i)}}})
                self.serve.await_metric("rebuilds_total", count + 1)
            for new in (*claims, own):
                self.api.put(new)
            self.await_claims()
            place(own, expected[own["metadata"]["name"]])
            running.append((end, *claims, own))

    def test_the_policy_learns_from_a_dump_as_in_a_run(self):
        draw, names = random.Random(2), [f"n{i}" for i in range(8)]
        old = [{**pod(f"old{i}", draw.choice((0, 0, 1, 2)), cpu=str(draw.choice((1, 3, 14))), nodeName=names[i % 8]),
                "status": {"phase": "Running"}} for i in range(27)]
        new = [pod(f"new{i:02}", draw.choice((1, 1, 2, 4)), cpu=str(draw.choice((1, 8, 14)))) for i in range(14)]
        state = self.save("state.json", [node(name, 8) for name in names] + old)
        self.save("new.json", [{**own, "status": {}} for own in new])
        expected = self.pod_log("least-loss", "{cluster: [{file: state.json}], "
                                "workload: [{file: state.json, as: state}, {file: new.json, at: 1s}]}")
        serve = self.start("--state", state, policy="least-loss")
        self.assertEqual(["".join(serve.filter(own, names)) for own in new],
                         [expected[own["metadata"]["name"]]["node"] for own in new])

    def test_nodes_are_the_simulators(self):
        def place(own, row):
            self.assertEqual(self.serve.filter(own, NAMES), [row["node"]], row)
            self.bind(own, row["node"])

        for policy in "least-loss", "best-fit":
            self.replay(policy, [node(name, 8) for name in NAMES], lambda name, draw: [
                pod(name, draw.choice((1, 1, 2, 4)), cpu=str(draw.randint(1, 24)))], place)

    def test_devices_are_the_simulators(self):
        def place(own, row):
            name = own["metadata"]["name"]
            self.assertEqual(self.serve.filter(own, NAMES), [])
            parts = self.results(name)[0]["device"].split("-")
            self.assertEqual(self.serve.filter(own, [row["node"]]), [row["node"]], row)
            self.assertRegex(row["devices"], rf"^\D*{parts[1]}\D.*\D{parts[-1]}$")
            self.reserve(name)
            self.bind(own, row["node"])

        self.replay("least-loss", DRA_NODES, lambda name, draw: [
            claim(name, draw.choice(list(PROFILES)[:4])), pod(name, claims=[name])], place)


if __name__ == "__main__":
    unittest.main()
