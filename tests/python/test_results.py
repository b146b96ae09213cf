"""Each kind of result draws itself. tests/wheel has a gyroid, bands and a texture."""

from conftest import PSEUDO

import kmatter


def curves(result, kind=None) -> list:
    return [line.get_xydata().tolist() for line in result.plot(kind).axes[0].lines]


def test_polymer_results_draw_their_own_numbers(device) -> None:
    phase = kmatter.solve_phase(kmatter.Mixture.diblock(0.5, 15), "lam", device=device)
    assert curves(phase) == curves(phase.density) == curves(phase.solver.state())
    sweep = phase.solver.sweep({"chi 0 1": 17}, 2)
    assert curves(sweep)[0] == [
        [x, f] for x, f in zip((15, 16, 17), sweep["fHelmholtz"], strict=True)
    ]
    assert "q" in phase.plot("peaks").axes[0].get_xlabel()
    diagram = kmatter.diblock_diagram(
        0.5, (10, 12), tolerance=0.01, candidates=["dis", "lam"], device=device
    )
    assert "lam" in [text.get_text().lower() for axes in diagram.plot().axes for text in axes.texts]


def test_a_ground_state_and_a_deformation_draw_their_curves(device) -> None:
    cell = [[6, 0, 0], [0, 6, 0], [0, 0, 6]]
    dft = kmatter.Dft(
        cell,
        [[0, 0, 0], [0.25, 0, 0]],
        ["H", "H"],
        {"H": PSEUDO / "H.pz-vbc.UPF"},
        cutoff=8,
        device=device,
    )
    result = dft.converge()
    assert [y for _, y in curves(result)[0]] == result["dos"]["states_per_ev"].tolist()
    pulled = kmatter.deform(
        5, "copper", kmatter.Load.named("tension", 0.02, steps=4), device=device
    )
    assert len(curves(pulled)[0]) == 5
