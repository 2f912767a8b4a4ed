from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wayside import InputError, Model
from wayside.segmentation.lidar import memory
from wayside.segmentation.lidar.crf import Graph, infer, objective, symmetric
from wayside.segmentation.lidar.learner import RATE, GuardedLearner, Learner
from wayside.segmentation.lidar.loss import LossTerms, laplacian

seeds = st.integers(0, 10_000)


def terms_from(seed, nodes=6, labels=3, coupling=1.0):
    random = np.random.default_rng(seed)
    pairs = np.array(list(combinations(range(nodes), 2)))
    edges = symmetric(pairs[random.random(len(pairs)) < 0.4], nodes)
    graph = Graph(random.dirichlet(np.ones(labels), nodes) + 1e-4, coupling * edges)
    return LossTerms(graph, *random.random((2, nodes, labels)), 2 * laplacian(edges), 5), random.uniform(
        0.3, 2, (3, labels)
    )


def test_the_objective_is_equation_2():
    graph = Graph(np.array([[0.9, 0.1], [0.4, 0.6]]), symmetric(np.array([[0, 1]]), 2))
    parameters = np.array([[2, 3], [5, 7], [11, 13]])
    assert objective(graph, parameters, np.eye(2)[[0, 0]]) == pytest.approx(2 * 1.3 + 2 * 5)
    assert objective(graph, parameters, np.eye(2)) == pytest.approx(2 * 0.9 + 3 * 0.6 + 0.01 * (11 + 13))


@given(seeds)
def test_the_objective_never_falls(seed):
    terms, parameters = terms_from(seed)
    graph = terms.graph.merged(np.array([0, 0, 1, 2, 3, 3]))
    assert np.diff([objective(graph, parameters, step.after) for step in infer(graph, parameters, 30)]).min() > -1e-9


def test_inference_comes_close_to_brute_force():
    shares = []
    for terms, parameters in (terms_from(seed, nodes=5, coupling=0.1) for seed in range(20)):
        best = max(objective(terms.graph, parameters, np.eye(3)[list(each)]) for each in product(range(3), repeat=5))
        found = infer(terms.graph, parameters, 200)[-1].after.argmax(1)
        shares.append(objective(terms.graph, parameters, np.eye(3)[found]) / best)
    assert np.median(shares) == 1 and min(shares) > 0.93


@given(seeds)
def test_merging_keeps_the_objective_and_cancels_the_laser_loss(seed):
    terms, parameters = terms_from(seed)
    node, beliefs = np.array([0, 1, 0, 2, 1, 1]), np.random.default_rng(seed).dirichlet(np.ones(3), 3)
    merged = objective(terms.graph.merged(node), parameters, beliefs)
    assert merged == pytest.approx(objective(terms.graph, parameters, beliefs[node]))
    assert not terms.merged(np.zeros(6, int)).together.count_nonzero()


def test_the_loss_is_equations_6_to_8():
    graph = Graph(np.array([[1.0, 0], [0, 1]]), symmetric(np.zeros((0, 2), int), 2))
    together = 2 * laplacian(symmetric(np.array([[0, 1]]), 2))
    terms = LossTerms(graph, np.array([[0, 3.0], [0, 5]]), np.array([[7.0, 0], [11, 0]]), together, 5)
    assert terms.loss(np.ones((3, 2))) == 3 * 2 + 7 + 2 * 2


@given(seeds)
def test_the_gradient_is_that_of_central_differences(seed):
    terms, parameters = terms_from(seed, coupling=0.2)
    assert terms.gradient(parameters) == pytest.approx(terms.central_differences(parameters), rel=1e-4, abs=1e-6)


def test_adagrad_steps_shrink_and_are_reset_once_they_have_settled():
    learner = Learner(3, 1)
    learner.remember(terms_from(0)[0])
    learner.learn()
    assert np.abs(learner.parameters - 1) == pytest.approx(np.full((3, 3), RATE), rel=1e-4)
    sums = []
    for _ in range(2000):
        learner.learn()
        sums.append(learner.squares.sum())
    assert 0 in sums and sums[:10] == sorted(sums[:10]) and learner.parameters.min() > 0


def test_a_class_without_references_is_not_erased_and_no_parameter_runs_away():
    graph = Graph(np.array([[0.45, 0.55, 0], [0.9, 0.1, 0]]), 0.1 * symmetric(np.array([[0, 1]]), 2))
    learner = Learner(3, 1)
    learner.remember(LossTerms(graph, np.eye(3)[[0, 0]], np.zeros((2, 3)), 0 * graph.edges, 2))
    for _ in range(1000):
        learner.learn()
    assert (learner.parameters[:, 2] == 1).all() and learner.parameters[0, 0] > 1
    assert 0.25 == learner.parameters.min() <= learner.parameters.max() <= 4


def test_a_window_that_is_not_yet_full_gives_as_many_updates():
    early, full, terms = Learner(3, 10), Learner(3, 10), terms_from(0)[0]
    early.learn()
    for learner, frames in ((early, 1), (full, 10)):
        for _ in range(frames):
            learner.remember(terms)
        learner.learn()
    assert (early.parameters == full.parameters).all() and np.abs(early.parameters - 1).max() > 2 * RATE


def test_only_the_last_frames_are_learned_from():
    learners = Learner(3, 2), Learner(3, 2)
    for learner, frames in zip(learners, ((1, 2, 3), (9, 2, 3)), strict=True):
        for seed in frames:
            learner.remember(terms_from(seed)[0])
        learner.learn()
    assert (learners[0].parameters == learners[1].parameters).all()


def test_the_guarded_learner_keeps_its_bounds_and_falls_back_when_it_does_harm():
    graph = Graph(np.array([[0.45, 0.55], [0.9, 0.1]]), 0.1 * symmetric(np.array([[0, 1]]), 2))
    window_terms = [LossTerms(graph, weight * np.eye(2)[[label] * 2], np.zeros((2, 2)), 0 * graph.edges, 5)
               for label, weight in ((0, 1e3), (1, 1e6))]  # fmt: skip
    learner = GuardedLearner(2, 10)
    for _ in range(400):
        learner.remember(window_terms[0])
        learner.learn()
    assert (*learner.parameters[0], learner.parameters.max()) == (1, 1, 2)
    learner.remember(window_terms[1])
    learner.learn()
    assert (learner.parameters == 1).all()


def test_parameters_are_resumed_only_by_their_own_model(tmp_path):
    model, path = Model("online-ccrf", "paper"), tmp_path / "learned.json"
    learner, resumed = Learner(7, 10), Learner(7, 10)
    learner.update(np.arange(21.0).reshape(3, 7) - 20)
    memory.save(learner, model, path)
    memory.resume(resumed, model, path)
    np.testing.assert_equal((resumed.parameters, resumed.squares), (learner.parameters, learner.squares))
    with pytest.raises(InputError, match="was learned by online-ccrf"):
        memory.resume(GuardedLearner(8, 10), Model(), path)
    path.write_text(path.read_text()[:-9])
    with pytest.raises(InputError, match="cannot be read as learned parameters"):
        memory.resume(resumed, model, path)
