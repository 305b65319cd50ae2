use faer::{Mat, MatRef};
use sharplaw_core::Unmetered;
use sharplaw_data::{Key, Purpose, fill_normal};
use sharplaw_linalg::{add_gram, add_scaled, gram, norm, product};

use crate::*;

fn normal(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let mut matrix = Mat::zeros(rows, columns);
    for j in 0..columns {
        fill_normal(
            Key {
                seed,
                trial: 0,
                salt: 0,
            },
            Purpose::Probe,
            j as u64,
            matrix.col_as_slice_mut(j),
        );
    }
    matrix
}

fn times(a: MatRef<'_, f64>, x: &[f64]) -> Vec<f64> {
    product(a, MatRef::from_column_major_slice(x, x.len(), 1))
        .col_as_slice(0)
        .to_vec()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    let mut difference = a.to_vec();
    add_scaled(&mut difference, -1.0, b);
    norm(&difference) / norm(b)
}

fn solver(iteration: Iteration, spare_bytes: f64) -> NestedSolver {
    NestedSolver::new(SolverOptions {
        iteration,
        cache_factor: true,
        spare_bytes,
    })
}

fn system(kernel: &Mat<f64>, shift: f64) -> System<'_> {
    System::new(kernel.as_ref(), shift)
}

fn solve_within(spare_bytes: f64, kernel: &Mat<f64>, shift: f64, y: &[f64]) -> Solution {
    let mut solutions = solver(Iteration::Single, spare_bytes).solve(system(kernel, shift), &[y]);
    solutions.remove(0).unwrap()
}

fn solve(kernel: &Mat<f64>, shift: f64, y: &[f64]) -> Solution {
    solve_within(f64::INFINITY, kernel, shift, y)
}

fn descended(
    system: System<'_>,
    y: &[f64],
    max_steps: usize,
    tolerance: f64,
) -> Result<Solution, Error> {
    let limits = DescentLimits {
        max_steps,
        tolerance,
    };
    descend(system, &[y], limits, f64::INFINITY, &Unmetered).remove(0)
}

#[test]
fn a_planted_solution_is_found_at_every_width_by_every_route() {
    let n = 1100;
    let (h, planted) = (normal(n, 60, 1), normal(n, 1, 2));
    for (iteration, tolerance, route) in [
        (Iteration::Never, 1e-12, Algorithm::Cholesky),
        (Iteration::Double, 1e-10, Algorithm::Pcg),
        (Iteration::Single, 1e-6, Algorithm::PcgF32Factor),
    ] {
        let (mut solver, mut routes) = (solver(iteration, f64::INFINITY), Vec::new());
        let mut kernel = Mat::zeros(n, n);
        for width in [50, 51, 53, 60] {
            kernel.fill(0.0);
            add_gram(kernel.as_mut(), 1.0, h.subcols(0, width));
            let y = system(&kernel, 900.0).times(planted.col_as_slice(0));
            let solutions = solver.solve(system(&kernel, 900.0), &[&y[..7], &y]);
            let solution = solutions[1].as_ref().unwrap();
            assert!(distance(&solution.alpha, planted.col_as_slice(0)) < tolerance);
            assert!(solutions[0].as_ref().unwrap().residual < tolerance);
            routes.push(solution.algorithm);
        }
        assert!(routes.contains(&route), "{routes:?}");
    }
}

#[test]
fn a_repeated_row_is_noticed_whatever_its_pivot() {
    for (seed, n) in (0..20).map(|seed| (seed, 30)).chain([(0, 705)]) {
        let mut h = normal(2 * n, n, seed);
        let first = h.col_as_slice(0).to_vec();
        h.col_as_slice_mut(n - 1).copy_from_slice(&first);
        let y = normal(n, 1, 99);
        let solution = solve(&gram(h.as_ref()), 0.0, y.col_as_slice(0));
        assert_eq!(
            (solution.algorithm, solution.rank),
            (Algorithm::MinNorm, n - 1)
        );
        // Least squares gives both copies the mean of their labels.
        assert!((solution.fitted[0] - (y[(0, 0)] + y[(n - 1, 0)]) / 2.0).abs() < 1e-11);
    }
}

#[test]
fn the_routes_for_few_features_agree_and_leave_an_orthogonal_residual() {
    let (h, y) = (normal(40, 9, 1), normal(40, 1, 2));
    let (kernel, y) = (gram(h.transpose()), y.col_as_slice(0));
    let system = system(&kernel, 0.0);
    let tall = solve_tall(system, h.as_ref(), &[y]).unwrap().remove(0);
    let spectral = solve(&kernel, 0.0, y);
    assert_eq!((tall.rank, spectral.rank), (9, 9));
    assert!(distance(&tall.alpha, &spectral.alpha) < 1e-12);
    assert!(
        distance(
            &times(h.transpose(), &tall.fitted),
            &times(h.transpose(), y)
        ) < 1e-13
    );
    let descended = descended(system, y, 10_000, 1e-11).unwrap();
    assert!(matches!(
        descended.algorithm,
        Algorithm::Descent {
            stop: Stop::Stationary,
            ..
        }
    ));
    assert!(distance(&descended.fitted, &tall.fitted) < 1e-9);
}

#[test]
fn descent_reaches_the_direct_solution_or_says_why_not() {
    let (kernel, y) = (gram(normal(120, 30, 1).as_ref()), normal(30, 1, 2));
    for shift in [0.0, 5.0] {
        let (system, y) = (system(&kernel, shift), y.col_as_slice(0));
        let converged = descended(system, y, 10_000, 1e-10).unwrap();
        assert!(distance(&converged.alpha, &solve(&kernel, shift, y).alpha) < 1e-8);
        let cut_short = descended(system, y, 3, 1e-10);
        assert!(matches!(
            cut_short,
            Err(Error::Descent {
                stop: Stop::OutOfSteps,
                steps: 3,
                ..
            })
        ));
    }
}

#[test]
fn conditioning_decides_the_warning_and_the_rank() {
    for (smallest, rank, ill_conditioned) in [
        (1e-8, 50, false),
        (1e-12, 50, true),
        (3e-14, 50, true),
        (3e-15, 49, false),
    ] {
        let kernel = Mat::from_fn(50, 50, |i, j| {
            f64::from(i == j) * if i == 20 { smallest } else { 1.0 }
        });
        let solution = solve(&kernel, 0.0, &[1.0; 50]);
        assert_eq!(
            (solution.rank, solution.ill_conditioned),
            (rank, ill_conditioned),
            "{smallest}"
        );
    }
}

#[test]
fn a_zero_kernel_and_zero_labels_give_zero() {
    assert_eq!(solve(&Mat::zeros(3, 3), 0.0, &[1.0; 3]).alpha, [0.0; 3]);
    assert_eq!(solve(&Mat::identity(3, 3), 0.0, &[0.0; 3]).residual, 0.0);
}

#[test]
fn without_room_for_eigenvectors_a_singular_kernel_gives_the_same_solution() {
    let (n, y) = (150, normal(150, 1, 2));
    for rank in [0, 1, 55, 149] {
        let kernel = gram(normal(rank, n, 1).as_ref());
        let roomy = solve(&kernel, 0.0, y.col_as_slice(0));
        let tight = solve_within(0.0, &kernel, 0.0, y.col_as_slice(0));
        assert_eq!((tight.rank, tight.algorithm), (rank, Algorithm::MinNorm));
        assert!(!tight.ill_conditioned);
        if rank == 0 {
            assert!(norm(&tight.alpha) < 1e-14);
        } else {
            assert!(distance(&tight.alpha, &roomy.alpha) < 1e-8, "rank {rank}");
        }
    }
}

#[test]
fn the_error_estimate_of_an_early_stop_is_the_distance_that_is_left() {
    let (kernel, y) = (gram(normal(120, 30, 1).as_ref()), normal(30, 1, 2));
    let y = y.col_as_slice(0);
    let mut early = descended(system(&kernel, 0.0), y, 10_000, 1e-3).unwrap();
    let exact = solve(&kernel, 0.0, y).alpha;
    assert!(distance(&early.alpha, &exact) > 1e-4);
    add_scaled(&mut early.alpha, 1.0, &early.error.alpha);
    assert!(distance(&early.alpha, &exact) < 1e-12);
}

#[test]
fn the_error_estimate_follows_an_error_in_the_kernel() {
    let (n, entry_error) = (60, 1e-9);
    let (kernel, y, noise) = (
        gram(normal(62, n, 1).as_ref()),
        normal(n, 1, 2),
        normal(n, n, 3),
    );
    let y = y.col_as_slice(0);
    let rounded = Mat::from_fn(n, n, |i, j| {
        kernel[(i, j)] + entry_error * (kernel[(i, i)] * kernel[(j, j)]).sqrt() * noise[(i, j)]
    });
    let system = System {
        entry_error,
        ..system(&rounded, 0.0)
    };
    let found = solver(Iteration::Never, 0.0)
        .solve(system, &[y])
        .remove(0)
        .unwrap();
    let exact = solve(&kernel, 0.0, y).alpha;
    let ratio = norm(&found.error.alpha) / norm(&exact) / distance(&found.alpha, &exact);
    assert!((0.1..10.0).contains(&ratio), "{ratio}");
}

#[test]
fn many_shifts_from_one_factor_agree_with_a_factor_each() {
    let kernel = gram(normal(900, 450, 21).as_ref());
    let labels = normal(450, 2, 22);
    let zero = vec![0.0; 450];
    let rhs = [
        &labels.col_as_slice(0)[..300],
        labels.col_as_slice(1),
        &zero,
    ];
    let shifts = [0.0, 1e-9, 1e-3, 0.1, 1.0, 10.0, 20.0, 1e9];
    let together = Shifts {
        system: system(&kernel, 0.0),
        rhs: &rhs,
        tolerance: 1e-12,
    };
    let found = together.solve_leading(&shifts);
    assert_eq!(found.len(), shifts.len() - 1, "the last is too far");
    for (solutions, shift) in found.iter().zip(shifts) {
        let mut alone = solver(Iteration::Never, 0.0);
        for (own, direct) in solutions
            .iter()
            .zip(alone.solve(system(&kernel, shift), &rhs[..2]))
        {
            assert!(distance(&own.alpha, &direct.unwrap().alpha) < 1e-10);
            assert_eq!(own.algorithm == Algorithm::CgShifts, shift > 0.0);
        }
        assert_eq!(solutions[2].alpha, zero);
    }
}

#[test]
fn a_part_of_the_samples_preconditions_the_normal_equations_and_bounds_their_error() {
    let h = normal(3000, 40, 23);
    let b = times(h.transpose(), normal(3000, 1, 24).col_as_slice(0));
    let (whole, part) = (gram(h.as_ref()), gram(h.subrows(0, 300)));
    let trace = system(&whole, 0.0).trace();
    let sampled = SampledGram::new(part.as_ref(), 0.1, 50.0, trace).unwrap();
    let apply = |vectors: &[&[f64]]| {
        Ok::<_, ()>(vectors.iter().map(|v| times(whole.as_ref(), v)).collect())
    };
    let steps = SampledGram::expected_steps(40.0, 300.0, 3000.0) as usize;
    let found = sampled
        .solve(
            &[&b],
            steps + 3,
            crate::Products {
                rounded: &apply,
                exact: &apply,
            },
            |_, _| 0.0,
        )
        .unwrap()
        .remove(0)
        .unwrap();
    let exact = solve(&whole, 50.0, &b).alpha;
    let (error, estimate) = (
        distance(&found.alpha, &exact),
        norm(&found.error.alpha) / norm(&exact),
    );
    assert!(error < estimate && estimate < 2e-6, "{error} {estimate}");

    let too_few = gram(h.subrows(0, 39));
    assert!(SampledGram::new(too_few.as_ref(), 0.013, 0.0, trace).is_none());
}
