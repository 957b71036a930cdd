from studio.assistants.training import RunFiles
from studio.runtime.weights import finetuned_folder
from trainer.cli import _default_output


def test_the_default_output_replaces_no_model_and_resumes_a_stopped_run(capsys):
    (models := finetuned_folder("lines")).mkdir(parents=True)
    (models / "art.safetensors").touch()
    second = _default_output("lines", "art")
    assert second == models / "art-2.safetensors" and "art-2" in capsys.readouterr().err
    second.touch()
    assert _default_output("lines", "art").stem == "art-3"
    RunFiles(second).path.mkdir()
    RunFiles(second).checkpoint.touch()
    assert _default_output("lines", "art") == second
