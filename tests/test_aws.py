"""The practice S3 and EMR, and the guards between them and real AWS. AWS itself is only a mock."""

import gzip
import hashlib
import json
import os
import pickle
import threading
from datetime import timedelta
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import boto3
import nbformat
import psutil
import pytest
from botocore.exceptions import ClientError, WaiterError
from moto.core.utils import utcnow
from support import eventually, papermill, shown, unique

import hadooplab
from hadooplab import aws
from hadooplab.checks.aws.account import practice_account
from hadooplab.checks.workspace import fresh_workspace
from hadooplab.course.course import Course
from hadooplab.engines import api
from hadooplab.engines.aws import choice, course, keys, prices
from hadooplab.notebook import render, session
from hadooplab.sandbox.places import Places
lazy from hadooplab.engines.aws.practice.clusters import Cluster
lazy from hadooplab.engines.aws.practice.lifecycle import Life


@pytest.fixture(autouse=True)
def sealed(home):
    """Each test starts with no way to AWS, and leaves this process's variables as they were."""
    before = dict(os.environ)
    choice.adopt(keys.sealed(before))
    yield
    choice.adopt(before)


@pytest.fixture
def cloud(lab):
    aws.use_practice()
    s3, bucket = boto3.client("s3"), unique()
    s3.create_bucket(Bucket=bucket)
    os.environ["BUCKET"] = bucket
    return SimpleNamespace(s3=s3, emr=boto3.client("emr"), bucket=bucket, uri=f"s3://{bucket}")


def start(cloud, *steps, alive=False, protected=False, **changes):
    request = course.cluster_request(cloud.bucket, "test", steps) | changes
    request["Instances"] |= {
        "KeepJobFlowAliveWhenNoSteps": alive,
        "TerminationProtected": protected,
    }
    return cloud.emr.run_job_flow(**request)["JobFlowId"]


def status(cloud, cluster):
    return cloud.emr.describe_cluster(ClusterId=cluster)["Cluster"]["Status"]


def settle(cloud, cluster):
    """The cluster's state and its steps', once nothing more will happen."""
    aws.watch(cluster, minutes=8)
    steps = course.steps_of(cloud.emr, cluster)
    return status(cloud, cluster)["State"], [step["Status"]["State"] for step in steps]


def text(cloud, key):
    return cloud.s3.get_object(Bucket=cloud.bucket, Key=key)["Body"].read().decode()


def put(cloud, objects):
    for key, body in objects.items():
        cloud.s3.put_object(Bucket=cloud.bucket, Key=key, Body=body)


def test_a_stranger_is_refused(cloud):
    other_key = boto3.client("s3", aws_access_key_id="practice", aws_secret_access_key="guess")
    with pytest.raises(ClientError, match="SignatureDoesNotMatch"):
        other_key.list_buckets()
    address = urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc
    connection = HTTPConnection(address)
    connection.request("GET", f"/{cloud.bucket}")
    assert connection.getresponse().status == 403
    for name, value in (("Host", "site.example"), ("Origin", "http://site.example")):
        client = boto3.client("s3")
        client.meta.events.register(
            "before-sign", lambda request, n=name, v=value, **_: request.headers.add_header(n, v)
        )
        with pytest.raises(ClientError, match="only programs on this machine"):
            client.list_buckets()
    process = psutil.Process(next(s.pid for s in api.status().services if s.name == "aws"))
    listening = [each for each in process.net_connections() if each.status == "LISTEN"]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_large_objects_stay_on_disk_and_outlive_a_restart(cloud, lab):
    big = lab.folder / "big"
    big.write_bytes(os.urandom(1 << 20) * 120)
    process = psutil.Process(next(s.pid for s in api.status().services if s.name == "aws"))
    before = process.memory_info().rss
    cloud.s3.upload_file(str(big), cloud.bucket, "in parts")
    with big.open("rb") as file:
        cloud.s3.put_object(Bucket=cloud.bucket, Key="whole/é+1", Body=file, Metadata={"a": "b"})
    cloud.s3.copy({"Bucket": cloud.bucket, "Key": "in parts"}, cloud.bucket, "copy")
    streamed = cloud.s3.get_object(Bucket=cloud.bucket, Key="whole/é+1")["Body"]
    streamed.read(1000)
    assert process.memory_info().rss - before < 60 << 20
    streamed.close()
    cluster = start(cloud, aws.step("long", "sleep", "600"), alive=True)
    eventually(lambda: status(cloud, cluster)["State"] == "RUNNING")

    hadooplab.down("aws")
    assert "in parts" in lab.sh(f"aws s3 ls {cloud.uri}").stdout  # which starts it again
    assert settle(cloud, cluster) == ("WAITING", ["FAILED"])
    for key in ("copy", "whole/é+1"):
        body = cloud.s3.get_object(Bucket=cloud.bucket, Key=key)["Body"]
        assert hashlib.md5(body.read()).digest() == hashlib.md5(big.read_bytes()).digest()
    lab.sh(f"aws s3 rb --force {cloud.uri}")
    eventually(lambda: sum(f.stat().st_size for f in lab.home.glob("aws/data/*/objects/*")) < 1e7)


def test_changes_to_single_objects_outlive_a_kill_that_cuts_the_last_one_off(cloud, lab):
    at = {"Bucket": cloud.bucket}
    put(cloud, {"kept": "old", "gone": "x"})
    cloud.s3.put_object(**at, Key="kept", Body="new", Tagging="a=b")
    cloud.s3.copy_object(**at, Key="é +/copy", CopySource=at | {"Key": "kept"})
    cloud.s3.delete_object(**at, Key="gone")
    psutil.Process(int((lab.home / "aws/pid").read_text())).kill()
    with next(lab.home.glob("aws/data/1*/account.pickle")).open("ab") as file:
        file.write(pickle.dumps((cloud.bucket, "half", [], {}))[:-9])
    lab.sh(f"echo later | aws s3 cp - {cloud.uri}/later")
    psutil.Process(int((lab.home / "aws/pid").read_text())).kill()
    lab.sh("aws s3 ls")

    names = [each["Key"] for each in cloud.s3.list_objects_v2(**at)["Contents"]]
    held = {name: text(cloud, name) for name in names}
    assert held == {"kept": "new", "é +/copy": "new", "later": "later\n"}
    assert cloud.s3.get_object_tagging(**at, Key="kept")["TagSet"] == [{"Key": "a", "Value": "b"}]


def test_hadoop_reads_and_writes_s3(cloud, lab):
    put(cloud, {f"in/2gram-{name}": f"{name}\n" for name in ("aa", "ab", "ba")})
    lab.sh(f"hadoop distcp {cloud.uri}/in/2gram-a? {cloud.bucket}/")
    assert hadooplab.read_text(cloud.bucket) == "aa\nab\n"
    lab.sh(f"hadoop fs -cp {cloud.bucket} {cloud.uri}/a; hadoop fs -mv {cloud.uri}/a {cloud.uri}/b")
    assert text(cloud, "b/2gram-ab") == "ab\n"


def test_steps_run_on_the_sandbox_in_a_home_that_goes(cloud, lab):
    put(
        cloud,
        {
            "in/a.txt": "b\na\nb\n",
            "in/left.out": "z\n",
            "up.py": "import sys\nfor line in sys.stdin: print(line.upper(), end='')\n",
            "count.pig": "a = LOAD '$IN' AS w; g = GROUP a BY w;\n"
            "c = FOREACH g GENERATE group, COUNT(a); STORE c INTO '$OUT' USING PigStorage(',');\n",
        },
    )
    at = cloud.uri
    cluster = lab.sh(
        f"""aws emr create-cluster --release-label {course.RELEASE} --use-default-roles \\
        --instance-type m5.xlarge --instance-count 6 --applications Name=Pig --auto-terminate \\
        --log-uri {cloud.uri}/logs/ --query ClusterId --output text --steps \\
        'Jar=command-runner.jar,Args=[s3-dist-cp,--src={at}/in,--dest=in,--srcPattern=.*txt]' \\
        'Type=STREAMING,Args=[-files,{at}/up.py,-mapper,"python3 up.py",-input,in,-output,up]' \\
        'Type=PIG,Args=[-f,{cloud.uri}/count.pig,-p,IN=up,-p,OUT={cloud.uri}/out]' \\
        'Jar=command-runner.jar,Args=[bash,-c,"hdfs dfs -ls -C; echo $HADOOP_USER_NAME"]'"""
    ).stdout.strip()
    assert settle(cloud, cluster) == ("TERMINATED", ["COMPLETED"] * 4)
    assert status(cloud, cluster)["StateChangeReason"]["Code"] == "ALL_STEPS_COMPLETED"
    assert text(cloud, "out/part-r-00000") == "A,1\nB,2\n"
    _, streaming, _, listing = (step["Id"] for step in course.steps_of(cloud.emr, cluster))
    assert "completed successfully" in aws.step_log(cluster, streaming, "syslog")
    key = f"logs/{cluster}/steps/{listing}/stdout.gz"
    packed = cloud.s3.get_object(Bucket=cloud.bucket, Key=key)["Body"].read()
    *folders, user = gzip.decompress(packed).decode().split()
    assert folders == ["in", "up"]
    lab.sh(f"hdfs dfs -test -e /user/{user}", code=1)


@pytest.mark.parametrize(
    ("action", "alive", "protected", "state", "next_step"),
    [
        ("CONTINUE", True, False, "WAITING", "COMPLETED"),
        ("CANCEL_AND_WAIT", True, False, "WAITING", "CANCELLED"),
        ("CANCEL_AND_WAIT", False, True, "TERMINATED", "CANCELLED"),
        ("TERMINATE_CLUSTER", True, False, "TERMINATED_WITH_ERRORS", "CANCELLED"),
        ("TERMINATE_CLUSTER", True, True, "WAITING", "CANCELLED"),
        ("TERMINATE_CLUSTER", False, True, "WAITING", "CANCELLED"),
    ],
)
def test_action_on_failure(cloud, action, alive, protected, state, next_step):
    failing = aws.step("fail", "bash", "-c", "echo broken >&2; exit 3", on_failure=action)
    cluster = start(cloud, failing, aws.step("next", "true"), alive=alive, protected=protected)
    assert settle(cloud, cluster) == (state, ["FAILED", next_step])
    failed = course.steps_of(cloud.emr, cluster)[0]
    assert failed["Status"]["FailureDetails"]["Message"] == "broken"
    assert "exitCode 3" in aws.step_log(cluster, failed["Id"], "controller")


def test_waiters_protection_and_cancelling(cloud):
    emr, once = cloud.emr, {"MaxAttempts": 1}
    cluster = start(cloud, alive=True, protected=True, Applications=[])
    assert status(cloud, cluster)["State"] in ("STARTING", "BOOTSTRAPPING")
    emr.get_waiter("cluster_running").wait(ClusterId=cluster, WaiterConfig=once)
    no_hive = aws.step("hive", "hive-script", "--run-hive-script", on_failure="CONTINUE")
    steps = [aws.step("short", "sleep", "0.3"), no_hive, aws.step("long", "sleep", "600")]
    short, hive, long = emr.add_job_flow_steps(JobFlowId=cluster, Steps=steps)["StepIds"]
    emr.get_waiter("step_complete").wait(ClusterId=cluster, StepId=short, WaiterConfig=once)
    with pytest.raises(WaiterError, match="FAILED"):
        emr.get_waiter("step_complete").wait(ClusterId=cluster, StepId=hive, WaiterConfig=once)
    assert "without Hive" in aws.step_log(cluster, hive)
    emr.cancel_steps(ClusterId=cluster, StepIds=[long])
    assert settle(cloud, cluster) == ("WAITING", ["COMPLETED", "FAILED", "CANCELLED"])
    with pytest.raises(ClientError, match="termination protected"):
        emr.terminate_job_flows(JobFlowIds=[cluster])
    untagged = start(cloud, alive=True, Tags=[])
    ours, others = course.end_clusters(emr)
    assert cluster in [each["Id"] for each in ours]
    assert [each["Id"] for each in others] == [untagged]
    emr.get_waiter("cluster_terminated").wait(ClusterId=cluster, WaiterConfig=once)
    with pytest.raises(ClientError, match="may not be modified"):
        emr.add_job_flow_steps(JobFlowId=cluster, Steps=steps)
    emr.terminate_job_flows(JobFlowIds=[untagged])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"ReleaseLabel": "emr-7"}, "release label"),
        ({"ServiceRole": ""}, "ServiceRole is required"),
        ({"AutoTerminationPolicy": {"IdleTimeout": 15}}, "from 60"),
        ({"Instances": {"MasterInstanceType": "t2.micro", "InstanceCount": 1}}, "not supported"),
        ({"Instances": {}}, "not supported"),
        ({"Steps": [aws.step("s", "true", on_failure="STOP")]}, "ActionOnFailure"),
    ],
)
def test_what_emr_would_refuse(cloud, change, words):
    before = len(cloud.emr.list_clusters()["Clusters"])
    with pytest.raises(ClientError, match=words):
        cloud.emr.run_job_flow(**course.cluster_request(cloud.bucket, "bad") | change)
    assert len(cloud.emr.list_clusters()["Clusters"]) == before


def test_the_meter_and_the_node_files(cloud, lab):
    cluster = start(cloud)
    settle(cloud, cluster)
    for state, count in (("RUNNING", 0), ("TERMINATED", 6)):
        nodes = cloud.emr.list_instances(ClusterId=cluster, InstanceStates=[state])["Instances"]
        assert len(nodes) == count
    reading = course.read_meter(cloud.emr, cluster)
    assert (reading.hourly, reading.dollars) == (1.44, pytest.approx(1.44 / 60))
    assert prices.bill(1.44, 1800) == pytest.approx(0.72)
    aws.write_node_files(cluster, lab.folder)
    files = {file.stem: json.loads(file.read_text()) for file in lab.folder.glob("*.json")}
    assert [fields["practice"] for fields in files.values()] == [True] * 3
    assert files["extra-master-instance"]["jobFlowId"] == cluster
    assert files["instance-metadata"]["instanceType"] == "m5.xlarge"
    assert files["master-instance"]["instanceGroupId"].startswith("ig-")


def test_the_meter_shows_the_latest_clusters_in_whatever_order_aws_lists_them(cloud, monkeypatch):
    shown_ids, listed = [], course.listed
    *_, newest = (start(cloud) for _ in range(2))
    for each in cloud.emr.list_clusters(ClusterStates=course.LIVE)["Clusters"]:
        cloud.emr.set_termination_protection(JobFlowIds=[each["Id"]], TerminationProtected=False)
        cloud.emr.terminate_job_flows(JobFlowIds=[each["Id"]])
    monkeypatch.setattr(course, "listed", lambda *a, **k: reversed([*listed(*a, **k)]))
    monkeypatch.setattr(render, "show", lambda *_, readings, **__: shown_ids.append(readings[0].id))
    aws.show_cost()
    assert shown_ids == [newest]


def test_staging_sends_only_what_changed(cloud, lab):
    for name in ("one", "two", ".stamp"):
        (lab.folder / name).write_text("first")
    assert course.stage(cloud.s3, cloud.bucket, lab.folder, "c") == (2, 2)
    (lab.folder / "two").write_text("other")
    assert course.stage(cloud.s3, cloud.bucket, lab.folder, "c") == (2, 1)
    assert text(cloud, "c/two") == "other"


@pytest.fixture
def outside(cloud, tmp_path):
    """Real-looking settings, in which every address leads to a mock that notes who calls."""
    calls = []

    class Mock(BaseHTTPRequestHandler):
        def parse_request(self):
            calls.append(self.raw_requestline)
            self.close_connection = True
            return False

    server = ThreadingHTTPServer(("127.0.0.1", 0), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address, files = f"http://127.0.0.1:{server.server_port}", tmp_path / "me/.aws"
    files.mkdir(parents=True)
    profile = f"endpoint_url={address}\naws_access_key_id=AKIAEXAMPLE\naws_secret_access_key=x\n"
    (files / "config").write_text(f"[default]\n{profile}[profile work]\n{profile}")
    leading_out = (
        "AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3 AWS_ENDPOINT_URL_EMR http_proxy https_proxy "
        "AWS_EC2_METADATA_SERVICE_ENDPOINT AWS_CONTAINER_CREDENTIALS_FULL_URI"
    )
    variables = {
        **dict.fromkeys(leading_out.split(), address),
        "AWS_ACCESS_KEY_ID": "AKIAEXAMPLE",
        "AWS_SECRET_ACCESS_KEY": "x",
        "AWS_PROFILE": "work",
        **dict.fromkeys(("no_proxy", "NO_PROXY"), "localhost"),
        **dict.fromkeys(("AWS_CONFIG_FILE", "HADOOPLAB_OWN_AWS_CONFIG_FILE"), f"{files}/config"),
    }
    yield SimpleNamespace(calls=calls, variables=variables)
    server.shutdown()


def test_without_a_choice_nothing_leaves_the_machine(cloud, lab, outside):
    put(cloud, {"proof": ""})
    lab.variables = outside.variables
    listing = f"import boto3; print(boto3.client('s3').list_objects_v2(Bucket='{cloud.bucket}'))"
    for command in (
        f"aws s3 ls {cloud.uri}",
        f"hadoop fs -ls {cloud.uri}/",
        f'python -c "{listing}"',
    ):
        assert "proof" in lab.sh(command).stdout
    assert "could not be found" in lab.sh("aws s3 ls --profile work", code=255).stderr
    assert "practice AWS" in lab.sh("aws ec2 describe-instances", code=255).stderr
    assert lab.sh("aws configure get aws_access_key_id --profile work").stdout == "AKIAEXAMPLE\n"
    lab.cli("aws", "stage", "--profile", "work", code=1)  # nobody confirms
    assert outside.calls == []


@pytest.mark.parametrize("backend", ["native", "unknown"])
def test_a_batch_run_cannot_choose_even_if_its_set_up_fails(cloud, lab, outside, backend):
    cells = [
        "import boto3, hadooplab, os\nfrom hadooplab import aws",
        "try:\n    hadooplab.start_lesson('27_emr', scale=0.01)\nexcept Exception:\n    pass",
        "aws.use_aws('work', dollars_an_hour=5)",
        "try:\n    print(boto3.client('s3').list_buckets())\nexcept Exception as e:\n    print(e)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    nbformat.write(notebook, lab.folder / "batch.ipynb")
    lab.variables = outside.variables | {"HADOOPLAB_BACKEND": backend}
    *_, choosing, listing = papermill(lab, "batch.ipynb", "-k", "python3", "-l", "python").values()
    assert "stays on the practice AWS" in shown(choosing)
    assert (cloud.bucket if backend == "native" else "127.0.0.1:0") in shown(listing)
    assert outside.calls == []


@pytest.fixture
def chosen(cloud, outside, tmp_path, monkeypatch, capsys):
    """A second practice account plays AWS, behind a profile. Any other address is the mock's."""
    name, secret = keys.signing_as("check-777", Places.from_environment().secret).values()
    (tmp_path / "config").write_text(
        f"[profile course]\nendpoint_url={os.environ['AWS_ENDPOINT_URL']}\n"
        f"aws_access_key_id={name}\naws_secret_access_key={secret}\n"
    )
    os.environ["HADOOPLAB_OWN_AWS_CONFIG_FILE"] = str(tmp_path / "config")
    os.environ["HADOOPLAB_OWN_AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
    os.environ["https_proxy"] = outside.variables["https_proxy"]
    monkeypatch.setattr(session, "current", lambda: SimpleNamespace(runner="person"))
    aws.use_aws("course")
    assert "dollars_an_hour=1.44" in capsys.readouterr().out
    with pytest.raises(hadooplab.LabError, match="aws configure --profile typo"):
        aws.use_aws("typo", 1.44)
    assert not aws.is_real()
    aws.use_aws("course", 1.44)
    assert aws.bucket() == "hadooplab-900000000777-us-east-1"
    yield
    assert outside.calls == []


def require_allowed(value, shape):
    """botocore checks names and types before it sends. This is the rest of its model."""
    limits = shape.metadata
    if shape.type_name == "structure":
        for name, member in value.items():
            require_allowed(member, shape.members[name])
    elif shape.type_name == "list":
        for item in value:
            require_allowed(item, shape.member)
    elif shape.type_name == "string":
        assert value in (shape.enum or [value])
        assert limits.get("min", 0) <= len(value) <= limits.get("max", len(value))
    elif shape.type_name in ("integer", "long"):
        assert limits.get("min", value) <= value <= limits.get("max", value)


def test_once_chosen_every_request_fits_the_service_model(chosen, lab, capsys):
    sent = set()

    def inspect(params, model, **event):
        require_allowed(params, model.input_shape)
        sent.add(model.name)

    boto3.DEFAULT_SESSION.events.register("before-parameter-build", inspect)
    (lab.folder / "file").write_text("text")
    aws.stage(lab.folder)
    emr = boto3.client("emr")
    first = emr.run_job_flow(**aws.cluster_request("ours", idle_minutes=1))["JobFlowId"]
    emr.set_termination_protection(JobFlowIds=[first], TerminationProtected=True)
    added = emr.add_job_flow_steps(JobFlowId=first, Steps=[aws.step("say", "echo", "hello")])
    emr.get_waiter("step_complete").wait(ClusterId=first, StepId=added["StepIds"][0])
    assert aws.step_log(first, added["StepIds"][0], "stdout") == "hello\n"
    cells = (getattr(part, "source", "") for part in Course.current().lesson("27_emr").parts)
    launch = next(cell for cell in cells if cell.startswith("cluster_id = emr.run_job_flow"))
    exec(
        launch.removesuffix("aws.watch(cluster_id)"), {"emr": emr, "os": os, "BUCKET": aws.bucket()}
    )
    aws.watch(first)
    aws.show_cost()
    aws.end_clusters()
    assert capsys.readouterr().out.count("Terminating j-") == 2
    assert {"CreateBucket", "PutObject", "RunJobFlow", "TerminateJobFlows"} <= sent


def test_once_chosen_a_costly_cluster_is_not_sent(chosen, lab, capsys):
    emr, request = boto3.client("emr"), aws.cluster_request("ours")
    with pytest.raises(hadooplab.LabError, match=r"costs \$1.68 an hour, and you confirmed \$1.44"):
        emr.run_job_flow(**aws.cluster_request("large", core_nodes=6))
    del request["AutoTerminationPolicy"]
    with pytest.raises(hadooplab.LabError, match=r"no auto-termination.*\$1,051 a month"):
        emr.run_job_flow(**request)
    request["Instances"] |= {"KeepJobFlowAliveWhenNoSteps": False, "TerminationProtected": True}
    with pytest.raises(hadooplab.LabError, match="no auto-termination"):
        emr.run_job_flow(**request)
    limits = {"UnitType": "Instances", "MinimumCapacityUnits": 1, "MaximumCapacityUnits": 100}
    growing = aws.cluster_request("ours") | {"ManagedScalingPolicy": {"ComputeLimits": limits}}
    with pytest.raises(hadooplab.LabError, match="scaling policy"):
        emr.run_job_flow(**growing)
    boto3.client("emr", region_name="eu-west-1").run_job_flow(**aws.cluster_request("abroad"))
    assert ["course", "eu-west-1"] in choice.places_in_use()
    lab.cli("aws", "end-clusters", "--profile", "course", "--region", "eu-west-1")
    create = (
        f"aws emr create-cluster --release-label {course.RELEASE} --use-default-roles "
        "--instance-type m5.xlarge --instance-count 2 --query ClusterId --output text"
    )
    assert "no auto-termination" in hadooplab.run(create, check=False).stderr
    cluster = hadooplab.run(f"{create} --auto-terminate").stdout.strip()
    assert emr.describe_cluster(ClusterId=cluster)["Cluster"]["Tags"] == [course.TAG]
    assert keys.BUCKET in lab.sh("echo $BUCKET").stdout  # the choice is this process's alone

    aws.use_practice()
    aws.end_clusters()
    assert "end-clusters --profile course" in capsys.readouterr().out
    lab.cli("aws", "end-clusters", "--profile", "course")
    assert choice.places_in_use() == []


def test_a_check_sees_neither_the_learners_account_nor_the_chosen_one(cloud, chosen):
    put(cloud, {"mine": ""})
    boto3.client("s3").create_bucket(Bucket="on-aws")
    script = f"""
        aws s3api list-buckets --query 'Buckets[].Name' --output text
        aws emr list-clusters --output text
        hadoop fs -rm {cloud.uri}/mine || hadoop fs -touchz s3://$BUCKET/left
    """
    for _ in range(2):
        with fresh_workspace(["aws"]) as workspace:
            assert "SignatureDoesNotMatch" in workspace.run(["aws", "s3", "ls"], seconds=60).stderr
            with practice_account(workspace) as account:
                assert account.keys() == []
                done = account.workspace.run(["bash", "-c", script], seconds=60)
                assert (done.stdout.split(), account.keys()) == ([keys.BUCKET], ["left"])
                account.launch()
    assert text(cloud, "mine") == ""


def test_a_check_without_services_has_no_way_to_aws():
    """The client is only made, so that a failure here would still send nothing."""
    script = (
        "import os; assert os.environ['AWS_EC2_METADATA_DISABLED'] == 'true'\n"
        "import boto3; print(boto3.client('emr').meta.endpoint_url)"
    )
    with fresh_workspace() as workspace:
        assert workspace.run(["python", "-c", script], seconds=60).stdout == "http://127.0.0.1:0\n"


def test_an_idle_cluster_terminates():
    """Its idleness is backdated, since the shortest timeout is a minute."""
    cluster = SimpleNamespace(
        id="j-IDLE",
        state="WAITING",
        steps=[],
        keep_job_flow_alive_when_no_steps=True,
        idle_timeout=60,
        idle_since=utcnow() - timedelta(seconds=59.5),
    )
    cluster.terminate = partial(Cluster.terminate, cluster)
    assert Life(SimpleNamespace(changed=list), cluster).next_step() is None
    assert utcnow() - cluster.idle_since >= timedelta(seconds=60)
    assert (cluster.state, "auto-termination" in cluster.reason[1]) == ("TERMINATING", True)
