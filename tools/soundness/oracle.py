"""What the worker does with TensorFlow: generating a program, running it, and reading MLIR."""

from random import Random

import numpy as np
import tensorflow as tf

from irtool import ir
from tools.mlir_text import type_text
from tools.soundness.builder import Builder, Recipe, Shared
from tools.soundness.cases import Case, Written
from tools.soundness.flow_recipes import FLOW_RECIPES
from tools.soundness.gradients import gradient_cases
from tools.soundness.graphdef_writer import write_graphdef
from tools.soundness.handle_recipes import DATASET_RECIPES, LIST_RECIPES, VARIABLE_RECIPES
from tools.soundness.interpreter import RunError, World, run_program
from tools.soundness.program import Block, Program, Value
from tools.soundness.rewrites import Comparison, Feed
from tools.soundness.tensor_recipes import ARRAY_RECIPES, SIZE_RECIPES
from tools.soundness.writer import write

__all__ = ["cases_of", "complaint_about", "generate", "gradient_cases", "rewrite_faults"]

GUIDING_FEEDS = 4
OTHER_FEEDS = 4

_Pattern = list[int | str]
"""The sizes of an input. Inputs that share a letter tend to share that size."""


def complaint_about(text: str) -> str:
    """Why TensorFlow does not read and verify a module, if it does not."""
    try:
        tf.mlir.experimental.run_pass_pipeline(f"!loads_the_tensor_dialect = !shape.shape\n{text}", "")
    except tf.errors.OpError as error:
        return str(error.message)
    return ""


def generate(seed: str) -> Program:
    random = Random(seed)
    recipes = _recipes(random)
    patterns: list[_Pattern] = [
        random.choices((1, 2, 3, "a", "a", "b", "b", "c"), k=random.choice((1, 2, 2, 2, 3, 3, 4)))
        for _ in range(random.randint(2, 3))
    ]
    declared = [_declared(random, pattern) for pattern in patterns]
    parameters = [_input(f"x{index}", "f32", "data", shape) for index, shape in enumerate(declared)]
    parameters += [_input("n", "i32", "size", ()), _input("p", "i1", "flag", ())]
    variables = 2 * (VARIABLE_RECIPES[0] in recipes)
    parameters += [Value(f"r{index}", "resource", "variable") for index in range(variables)]
    feeds = [_feed(random, patterns, declared, variables, index) for index in range(GUIDING_FEEDS + OTHER_FEEDS)]
    worlds = [World() for _ in range(GUIDING_FEEDS)]
    for world, feed in zip(worlds, feeds, strict=False):
        world.values.update(zip(parameters, world.feed(parameters, feed), strict=True))
    for parameter, array in zip(parameters, feeds[0], strict=True):
        parameter.traced_shape = array.shape
    main = Block("main", parameters, is_graph=random.random() < 0.35)
    Builder(Shared(random, recipes), main, worlds, list(parameters), 0).grow(random.randint(4, 14))
    used = {value for statement in main.statements for value in statement.inputs}
    share = random.choice((1, 1, 0.7))
    results = [result for statement in main.statements for result in statement.results if result not in used]
    main.returns = [result for result in results if random.random() < share]
    return Program(main, feeds, fetches_any_node=random.random() < 0.5)


def cases_of(program: Program) -> list[Case]:
    """The program as MLIR and as a GraphDef, each with the runs that it must allow for."""
    runs = run_program(program)
    finished = [run for run in runs if run.is_finished]
    fetches_results = bool(program.main.returns) and not program.fetches_any_node
    graph = write_graphdef(program, fetches_results)
    return [
        Case("MLIR", write(program), finished),
        Case("GraphDef", graph, finished if fetches_results else runs),
    ]


def rewrite_faults(
    written: Written, inputs: list[Value], feeds: list[Feed], pipelines: list[str]
) -> tuple[int, list[tuple[str, str, str]]]:
    """How many runs were compared, and the pipeline, kind and details of each fault."""
    try:
        comparison = Comparison(written, inputs, feeds)
    except (RunError, ir.Error) as error:
        return 0, [(pipelines[0], "fails before any pass", str(error))]
    faults = [(pipeline, *fault) for pipeline in pipelines if (fault := comparison.fault(pipeline, complaint_about))]
    return comparison.compared_runs, faults


def _input(name: str, dtype: str, role: str, shape: ir.StaticShape) -> Value:
    return Value(name, dtype, role, type_text(shape, dtype), stated_shape=shape)


def _recipes(random: Random) -> list[Recipe]:
    """Each program dwells on a few topics, so that their ops meet."""
    recipes = random.sample(ARRAY_RECIPES, random.randint(4, 14))
    for topic, share in ((SIZE_RECIPES, 0.6), (FLOW_RECIPES, 0.8), (LIST_RECIPES, 0.3), (VARIABLE_RECIPES, 0.25)):
        recipes += topic * (random.random() < share)
    return recipes + DATASET_RECIPES * (random.random() < 0.12)


def _declared(random: Random, pattern: _Pattern) -> ir.StaticShape:
    if random.random() < 0.2:
        return None
    return tuple(size if isinstance(size, int) and random.random() < 0.8 else None for size in pattern)


def _feed(
    random: Random, patterns: list[_Pattern], declared: list[ir.StaticShape], variables: int, index: int
) -> list[np.ndarray]:
    """The first feeds are ordinary. Later ones have sizes of 0 and 1, and depart from the patterns."""
    choices = (2, 3, 4, 5, 6) if index < 2 else (1, 1, 2, 3, 4) if index == 2 else (0, 0, 1, 1, 2, 3, 7)
    letters = {letter: random.choice(choices) for letter in "abc"}
    straying = random.choice((0, 0.3)) * (index >= 2)
    arrays = []
    for pattern, shape in zip(patterns, declared, strict=True):
        sizes = [size if isinstance(size, int) else letters[size] for size in pattern]
        for axis, stated in enumerate(shape or [None] * len(sizes)):
            if stated is None and random.random() < straying:
                sizes[axis] = random.choice(choices)
        if shape is None and random.random() < straying:
            sizes = random.choice((sizes[1:], [1, *sizes]))
        arrays.append(np.random.default_rng(random.getrandbits(32)).integers(-1, 3, sizes).astype(np.float32))
    arrays += [np.array(random.choice((*choices, 0, -1)), np.int32), np.array(index % 2 == 0)]
    return arrays + [np.array(random.randint(0, 1)) for _ in range(variables)]
