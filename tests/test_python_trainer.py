"""The callback in real transformers, on a board that always draws 6 W."""

import json
import os
import socket
import subprocess
from pathlib import Path

import binding
import machines
import product
import pytest
from pytest import approx

pytestmark = pytest.mark.heavy

# Downloads are kept between runs, outside each test's own home.
HUB = {
    "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OMP_NUM_THREADS": "1",
}

TRAINING = """
    import json, os, transformers
    from transformers.integrations import integration_utils
    from joulekit.huggingface import EnergyCallback

    reported = []

    class Reporter(transformers.TrainerCallback):
        "Where TensorBoard or W&B would be: the Trainer puts it before the user's callbacks."
        def on_log(self, args, state, control, logs, **others):
            reported.append(dict(logs))

    class Interrupt(transformers.TrainerCallback):
        def on_pre_optimizer_step(self, args, state, control, **others):
            raise KeyboardInterrupt

    integration_utils.INTEGRATION_TO_CALLBACK["reporter"] = Reporter
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    data = [
        {**tokenizer(f"{word} film {i}", padding="max_length", max_length=16), "label": label}
        for i in range(8) for label, word in enumerate(["a dull", "a fine"])
    ]
    args = transformers.TrainingArguments(
        "out", num_train_epochs=2, per_device_train_batch_size=2, gradient_accumulation_steps=2,
        logging_steps=2, eval_strategy="epoch", save_strategy="no", report_to=["reporter"],
        use_cpu=True, disable_tqdm=True,
    )
    energy = EnergyCallback(method="raw", settle=False, carbon_g_per_kwh=360)
    trainer = transformers.Trainer(
        model, args, train_dataset=data, eval_dataset=data, callbacks=[energy]
    )
    metrics = trainer.train().metrics
    found = {"history": trainer.state.log_history, "reported": list(reported), "metrics": metrics}
    if "RANK" not in os.environ:
        found["result"] = energy.result.to_dict()
        trainer.add_callback(Interrupt())
        try:
            trainer.train()
        except KeyboardInterrupt:
            found["interrupted"] = energy.result.to_dict()
    else:
        trainer.is_local_process_zero = lambda: True  # as if each had a node of its own
        trainer.train()
        found["two nodes"] = trainer.state.log_history
    json.dump(found, open(f"found{os.environ.get('RANK', '')}.json", "w"))
"""


def energy_logs(logs):
    return [each for each in logs if "energy_j" in each]


def test_a_fine_tuning_logs_energy_per_step_epoch_and_token():
    machines.orin_nano()
    done = product.call(*binding.script(TRAINING), env=binding.environment(**HUB))
    found = json.loads(Path("found.json").read_text())
    logs, metrics = energy_logs(found["history"]), found["metrics"]
    assert [each["step"] for each in logs] == [2, 4, 6, 8] and "energy_per_token_j" in done.stdout
    assert [each["energy_j"] for each in energy_logs(found["reported"])] == [
        each["energy_j"] for each in logs
    ]
    for each in logs:
        assert each["power_w"] == approx(6) and "loss" in each and "energy_origin" not in each
        assert each["energy_per_step_j"] == approx(each["energy_j"] / 2)
        assert each["energy_per_epoch_j"] == approx(each["energy_j"] * 2)
        assert each["energy_per_token_j"] == approx(each["energy_j"] / (2 * 4 * 16))
        assert each["co2e_g"] == approx(each["energy_j"] / 1e4)
    steps, epochs = (product.region(found["result"], name) for name in ("step", "epoch"))
    assert (steps["count"], epochs["count"]) == (8, 2)
    assert sum(each["energy_j"] for each in logs) == approx(6 * steps["duration_s"])
    assert metrics["train_energy_per_step_j"] == approx(6 * steps["duration_s"] / 8)
    assert metrics["train_energy_j"] == approx(6 * found["result"]["duration_s"])
    cut = product.region(found["interrupted"], "step")
    assert (cut["count"], cut["unfinished"], cut["work"]) == (1, 0, {})


def test_each_node_counts_once_however_many_processes_it_has():
    machines.orin_nano()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    job = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    job |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", **HUB}
    first, second = (binding.environment(**job, RANK=rank, LOCAL_RANK=rank) for rank in "01")
    script = binding.script(TRAINING)
    with product.started(*script, env=second, stdout=subprocess.DEVNULL):
        product.call(*script, env=first)
    found = json.loads(Path("found0.json").read_text())
    for key, watts in (("history", 6), ("two nodes", 12)):
        logs = energy_logs(found[key])
        assert [each["power_w"] for each in logs] == approx([watts] * 2)
        assert logs[0]["energy_per_token_j"] == approx(logs[0]["energy_j"] / (2 * 8 * 16))
