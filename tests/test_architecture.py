import graphlib
import importlib
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[1]


def test_imports_run_one_way():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout


def test_no_files_import_each_other_even_for_types():
    graph = grimp.build_graph("shepherd_env", "extraction", "agents", "experiments", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(imports).prepare()
    imports["extraction.rules.tree"].remove("extraction.simplification")  # in Rules.simplified
    graphlib.TopologicalSorter(imports).prepare()


@pytest.mark.parametrize(
    ("module", "promised"),
    [
        (
            "shepherd_env",
            "Feature Frame Scenario SettingError ShepherdCollectEnv ShepherdDriveEnv ShepherdEnv State load_scenario make_frame parallel_env planner",
        ),
        (
            "extraction",
            "Agreement Breakdown Budget BudgetError Decision Effort Ensemble Equivalence Explainer Explanation Export Extraction Fit InputError Inputs Layer LocalExplainer LocalExplanation Measurement Network OutsideBoxWarning Proof Property Rules Schedule Score Table break_down certify_equivalent certify_property compare_on_table explain export_rules extract fidelity fit hidden_rules input_significance load_model load_network load_properties load_rules read_table",
        ),
        (
            "agents",
            "Comparison Controller Diagnosis Distillation Episode Frontier Heuristic NetworkDistillation Result Run SB3VecEnv Sweep break_down_controller break_down_in_env compare compare_across compare_in_env diagnose distill distill_in_env distill_network distill_run export_controller extract_network extract_run import_run load_episode load_run pair_properties record record_in_env shadow sweep_sizes train",
        ),
        (
            "experiments.figures",
            "comparison_figure frontier_figure learning_figure rules_figure run_figure save_figure sweep_figure",
        ),
        ("experiments.study", "run_study"),
        ("experiments.replay", "save_replay watch"),
        (
            "experiments.results",
            "save_comparison save_report save_rule_tables save_sweep save_tables",
        ),
    ],
)
def test_the_public_names_are_the_promised_ones(module, promised):
    module = importlib.import_module(module)
    assert sorted(module.__all__) == promised.split()
    assert all(callable(getattr(module, name)) for name in module.__all__)
