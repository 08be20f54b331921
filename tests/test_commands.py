"""hdfs, hadoop, mapred and yarn behave as Apache's own commands do."""

import os
import random
import signal
import subprocess

import pytest
from support import eventually, unique

import hadooplab


@pytest.mark.parametrize(
    "command",
    [
        "hdfs dfs -ls /no/such/folder",
        "hadoop fs -test -d /no/such/folder",
        "hdfs dfs -help getmerge",
        "hdfs dfs -frobnicate",
        "hdfs dfs -put no-such-file.txt /tmp",
        "hdfs getconf -confKey dfs.replication",
        "hdfs dfsadmin -safemode get",
        "mapred streaming",
    ],
)
def test_resident_jvm_answers_as_a_jvm_of_its_own_does(lab, command):
    resident = lab.sh(command, code=None)
    alone = lab.sh(f"HADOOP_CLIENT_OPTS=-Dforces.own.jvm=1 {command}", code=None)
    assert resident.returncode or resident.stdout
    assert (resident.returncode, resident.stdout, resident.stderr) == (
        alone.returncode,
        alone.stdout,
        alone.stderr,
    )


def test_binary_data_survives_pipes(lab):
    data, name = random.Random(1).randbytes(5_000_000), unique()
    (lab.folder / "data").write_bytes(data)
    lab.sh(
        f"cat data | hdfs dfs -put - {name}\n"
        f"hdfs dfs -cat {name} | hdfs dfs -put - {name}.2\n"
        f"hdfs dfs -cat {name}.2 > back"
    )
    assert (lab.folder / "back").read_bytes() == data


def test_callers_at_once_keep_their_own_folder_user_and_output(lab):
    base = f"/tmp/{unique()}"
    done = lab.sh(
        f"""for n in 1 2 3 4 5 6 7 8; do (
            mkdir $n; cd $n; echo "text $n" > same-name; export HADOOP_USER_NAME=user$n
            hdfs dfs -put same-name {base}-$n; hdfs dfs -get {base}-$n ../copy-$n
            hdfs dfs -stat %u {base}-$n > ../owner-$n
        ) & done; wait"""
    )
    assert done.stderr == ""
    for n in range(1, 9):
        assert (lab.folder / f"copy-{n}").read_text() == f"text {n}\n"
        assert (lab.folder / f"owner-{n}").read_text() == f"user{n}\n"


def test_a_script_on_standard_input_is_not_swallowed(lab):
    process = lab.spawn("exec", "bash", stdin=subprocess.PIPE)
    assert process.communicate("hdfs dfs -ls / > /dev/null\necho after\n")[0] == "after\n"


def test_a_reader_that_leaves_or_stalls_harms_nobody(lab):
    name = unique()
    done = lab.sh(f"seq 3000000 | hdfs dfs -put - {name}; hdfs dfs -cat {name} | head -n 1")
    assert (done.stdout, done.stderr) == ("1\n", "cat: Unable to write to output stream.\n")
    with lab.spawn("exec", "hdfs", "dfs", "-cat", name) as stalled:
        stalled.stdout.readline()
        assert name in lab.sh(f"hdfs dfs -ls {name}").stdout
        stalled.kill()


def test_names_beyond_ascii_and_process_substitution(lab):
    name = f"{unique()}-été-日本"
    done = lab.sh(f"hdfs dfs -appendToFile <(echo hi) {name}; hdfs dfs -ls -C {name}")
    assert done.stdout == f"{name}\n"
    assert hadooplab.read_text(name) == "hi\n"


def test_an_interrupted_upload_leaves_no_half_file(lab):
    name = unique()
    lab.sh(f"hdfs dfs -mkdir {name}")
    with lab.spawn(
        "exec", "hdfs", "dfs", "-put", "-", f"{name}/file", stdin=subprocess.PIPE
    ) as put:
        eventually(lambda: "_COPYING_" in lab.sh(f"hdfs dfs -ls {name}").stdout)
        put.send_signal(signal.SIGINT)
        assert put.wait() == -signal.SIGINT
    eventually(lambda: lab.sh(f"hdfs dfs -ls {name}").stdout == "")


def test_unknown_subcommand_and_program(lab):
    assert "nope is not COMMAND" in lab.sh("hdfs nope", code=1).stderr
    assert "No such file" in lab.cli("exec", "nope", code=127).stderr
    assert lab.sh("hadoop version").stdout.startswith("Hadoop 3.5.0\n")


@pytest.mark.parametrize("setting", ["dfs.blocksize = 33554432", "dfs.blocksize= 33554432"])
def test_spaces_in_a_setting_get_the_real_error_and_the_fix(lab, setting):
    errors = lab.sh(f"hdfs dfs -D {setting} -ls /", code=255).stderr
    assert "Unknown command" in errors
    assert errors.strip().endswith("one word: -D dfs.blocksize=33554432")


def test_shell_wins_over_an_old_bashrc(lab):
    (lab.folder / ".bashrc").write_text(f"export HADOOP_CONF_DIR=/old PATH={os.defpath}\n")
    lab.variables["HOME"] = str(lab.folder)
    lab.variables["HADOOPLAB_CACHE"] = str(hadooplab.run("echo $HADOOPLAB_CACHE").stdout.strip())
    process = lab.spawn("shell", stdin=subprocess.PIPE, start_new_session=True)
    assert process.communicate("hdfs dfs -ls -C -d /tmp\n")[0] == "/tmp\n"


def test_python_api_reads_a_job_folder_as_one_table(lab):
    name = unique()
    for file, text in {"part-0": "a\t1\n", "part-1": "b\t2\n", "part-2": "", "_log": "x"}.items():
        hadooplab.run(f"hdfs dfs -mkdir -p {name} && hdfs dfs -put - {name}/{file}", input=text)
    table = hadooplab.read_csv(name, sep="\t", names=["word", "count"])
    assert table.to_dict("list") == {"word": ["a", "b"], "count": [1, 2]}
    with pytest.raises(hadooplab.CommandError, match="No such file"):
        hadooplab.read_text("missing; echo this is no command")
