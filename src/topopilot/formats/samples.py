"""Data to try TopoPilot on, made on first use and with no download."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from topopilot.data.atoms import Atoms
from topopilot.data.base import Samples
from topopilot.folders import cache_folder
from topopilot.formats import sample_dimer, sample_flows, sample_scalars
from topopilot.formats.atomic import replacing
from topopilot.formats.writers.vtk import write_samples

# Raise this when a generator changes, so that files made by the old one are left alone.
VERSION = 3


@dataclass(frozen=True)
class Sample:
    """A built-in data set. `make` gives the arrays of a step, and `known` says what a right analysis finds in them."""

    description: str
    known: str
    make: Callable[[int], Samples]
    steps: int = 1
    units: str = ""
    atoms: Callable[[], Atoms] | None = None


SAMPLES: dict[str, Sample] = {
    "terrain": Sample(
        "Real elevation around the Jacksboro fault in Tennessee, by longitude and latitude (2D scalar). "
        "The elevation model is the one in matplotlib's sample data.",
        "The ground runs from 236 m to 1,076 m.",
        sample_scalars.terrain,
        units="m",
    ),
    "molecule": Sample(
        "A model electron density of benzene: one smooth cloud for each atom, not a quantum calculation (3D scalar).",
        "There is a maximum at each of the 12 nuclei and no other, and all survive simplification by 2%.",
        sample_scalars.molecule,
    ),
    "dimer": Sample(
        "The electron density of two water molecules, by Hartree-Fock in the 6-31G basis (3D scalar, with atoms).",
        "There are 5 bond critical points. That of the hydrogen bond has a density of 0.0268 and a Laplacian of 0.095.",
        sample_dimer.dimer,
        atoms=sample_dimer.dimer_atoms,
    ),
    "orbital": Sample(
        "The wave function of hydrogen's 3d orbital along z, in atomic units (3D scalar, from its equation).",
        "The two positive lobes peak 6 bohr above and below the nucleus, and a negative ring lies between them.",
        sample_scalars.orbital,
    ),
    "planet": Sample(
        "Sea-level pressure with idealised highs and lows all round the globe (2D scalar, synthetic).",
        "After simplification by 10% there are 7 highs. One of the lows lies across the date line.",
        sample_scalars.planet,
        units="hPa",
    ),
    "storm": Sample(
        "Wind speed in an idealised hurricane, with rain bands, convective cells and noise (3D scalar, synthetic).",
        "The strongest wind is in the eyewall, and each of the 6 outer cells keeps a maximum after simplification "
        "by 10%.",
        sample_scalars.storm,
        units="m/s",
    ),
    "front": Sample(
        "Speed in a front that advances and grows fingers (3D scalar series, synthetic).",
        "After simplification by 10%, every step has 7 maxima, one at the tip of each finger.",
        sample_scalars.front,
        steps=sample_scalars.FRONT_STEPS,
    ),
    "clouds": Sample(
        "Optical depth of clouds that form, drift and fade, with mild noise (2D scalar series, synthetic).",
        "After simplification by 10%, the maxima make 9 straight tracks: 3 begin late and 3 end early.",
        sample_scalars.clouds,
        steps=sample_scalars.CLOUD_STEPS,
    ),
    "ensemble": Sample(
        "Speed across a few jets, in 15 runs with random places, strengths and noise (2D scalar ensemble, synthetic).",
        "The members' diagrams fall into 3 clusters of 5, with 2, 3 and 4 jets.",
        sample_scalars.ensemble,
        steps=len(sample_scalars.ENSEMBLE_JETS),
    ),
    "duffing": Sample(
        "The phase plane of the damped Duffing oscillator (2D vector, from its equation).",
        "There is a saddle at the origin, and a spiral sink at each of (−1, 0) and (1, 0).",
        sample_flows.duffing,
    ),
    "wake": Sample(
        "A von Kármán street of smoothed vortices drifting downstream (2D vector series, synthetic).",
        "Each vortex has one center and one saddle, and all move downstream by 0.125 a step.",
        sample_flows.wake,
        steps=sample_flows.WAKE_STEPS,
    ),
    "abc": Sample(
        "One period of the Arnold–Beltrami–Childress flow with A = B = C = 1 (3D vector, from its equation).",
        "There are 8 stagnation points, all saddles, whose coordinates are odd multiples of π/4.",
        sample_flows.abc,
    ),
    "stress": Sample(
        "Stress in a stretched half-plane under two point loads, by Flamant's solution (2D symmetric tensor).",
        "Midway between the loads there is a wedge at depth 0.199 and a trisector at depth 0.668, and no other.",
        sample_flows.stress,
    ),
    "ocean": Sample(
        "The velocity gradient of eddies with upwelling and downwelling (2D asymmetric tensor, synthetic).",
        "All 4 classes of the eigenvector partition and all 5 of the eigenvalue partition appear.",
        sample_flows.ocean,
    ),
}


def sample_path(name: str) -> Path:
    """The sample's file, or its folder of steps. Whatever is missing is made now."""
    sample, folder = SAMPLES[name], cache_folder().absolute() / "samples" / f"v{VERSION}"
    is_series, single = sample.steps > 1, f"{name}.cube" if sample.atoms else f"{name}.vti"
    for step in range(sample.steps):
        file = folder / name / f"{name}_{step:02d}.vti" if is_series else folder / single
        if not file.exists():
            samples = sample.make(step)
            with replacing(file) as temporary:
                if sample.atoms:
                    sample_dimer.write_cube(samples, sample.atoms(), temporary)
                else:
                    write_samples(
                        samples, temporary, dict.fromkeys(samples.arrays if sample.units else (), sample.units)
                    )
    return folder / (name if is_series else single)
