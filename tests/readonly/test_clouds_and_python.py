import os
import subprocess
import sys

import pytest

from ssh_guard.readonly.classify import classify


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ('aws ec2 describe-instances --instance-ids "$(aws ec2 describe-instances --output text)"', "read"),
        ("aws efs describe-file-systems", "read"),
        ("aws s3 cp s3://bucket/app.log -", "read"),
        ("aws s3 cp s3://bucket/.env -", "secret"),
        ("aws s3 cp s3://bucket/app.log app.log", "write"),
        ("aws stepfunctions get-activity-task --activity-arn a", "write"),
        ('aws "$service" describe-input-device-thumbnail out', "unknown"),
        ('aws ec2 "$operation"', "unknown"),
        ("f=file:///etc/hosts; aws ec2 describe-instances --filters $f", "unknown"),
        ("gcloud beta run services describe delete", "read"),
        ("gcloud compute --project list instances delete web", "write"),
        ('gcloud compute instances "$verb" list', "unknown"),
        ("gcloud compute instances -- list", "unknown"),
        ("gcloud compute 'ssh list'", "unknown"),
        ("gcloud compute instances", "unknown"),
        ("az vm -g list delete", "unknown"),
    ],
)
def test_a_cloud_call_is_judged_by_its_real_verb(command, verdict):
    assert classify(command).verdict == verdict


@pytest.mark.parametrize("command", ["gcloud -q beta run services list", "gcloud run services logs tail web --quiet"])
def test_gcloud_must_ask_before_it_installs_a_component(command):
    words = classify(command).script.split()
    assert "CLOUDSDK_CORE_DISABLE_PROMPTS=false" in words
    assert not {"-q", "--quiet"} & set(words)


@pytest.mark.parametrize(
    ("command", "printed"),
    [("echo '[1]' | python3 -m json.tool --compact", "[1]\n"), ("python3 -m json.tool --compact data.json", "[2]\n")],
)
def test_python_loads_no_module_from_the_working_directory(tmp_path, command, printed):
    for module in ("json", "argparse", "runpy"):
        (tmp_path / f"{module}.py").write_text("open('ran', 'w')\n")
    (tmp_path / "data.json").write_text("[ 2 ]")
    environment = {"PATH": f"{os.path.dirname(sys.executable)}:{os.defpath}"}

    def run(script):
        return subprocess.run(["bash", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert run(classify(command).script).stdout == printed
    assert not (tmp_path / "ran").exists()
    run(command)
    assert (tmp_path / "ran").exists()
