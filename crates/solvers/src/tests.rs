use faer::{Mat, MatRef};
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

fn path(single: bool) -> Path {
    Path::new(PathOptions {
        single,
        keep_factor: true,
        spare_bytes: f64::INFINITY,
    })
}

fn solve(kernel: &Mat<f64>, shift: f64, y: &[f64]) -> Solution {
    path(true)
        .solve(
            System {
                kernel: kernel.as_ref(),
                shift,
                y,
            },
            &[y.len()],
        )
        .remove(0)
        .unwrap()
}

#[test]
fn a_planted_solution_is_found_at_every_width_by_every_route() {
    let n = 1100;
    let (h, planted) = (normal(n, 60, 1), normal(n, 1, 2));
    for (single, tolerance, route) in [
        (false, 1e-10, Algorithm::Pcg),
        (true, 1e-6, Algorithm::PcgF32Factor),
    ] {
        let (mut path, mut routes) = (path(single), Vec::new());
        let mut kernel = Mat::zeros(n, n);
        for width in [50, 51, 53, 60] {
            kernel.fill(0.0);
            add_gram(kernel.as_mut(), 1.0, h.subcols(0, width));
            let y = System {
                kernel: kernel.as_ref(),
                shift: 900.0,
                y: &[],
            }
            .times(planted.col_as_slice(0));
            let solutions = path.solve(
                System {
                    kernel: kernel.as_ref(),
                    shift: 900.0,
                    y: &y,
                },
                &[7, n],
            );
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
    let system = System {
        kernel: kernel.as_ref(),
        shift: 0.0,
        y,
    };
    let (tall, spectral) = (
        solve_tall(system, h.as_ref()).unwrap(),
        solve(&kernel, 0.0, y),
    );
    assert_eq!((tall.rank, spectral.rank), (9, 9));
    assert!(distance(&tall.alpha, &spectral.alpha) < 1e-12);
    assert!(
        distance(
            &times(h.transpose(), &tall.fitted),
            &times(h.transpose(), y)
        ) < 1e-13
    );
    let descended = descend(system, 10_000, 1e-11, f64::INFINITY, || true).unwrap();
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
        let system = System {
            kernel: kernel.as_ref(),
            shift,
            y: y.col_as_slice(0),
        };
        let descended = descend(system, 10_000, 1e-10, f64::INFINITY, || true).unwrap();
        assert!(distance(&descended.alpha, &solve(&kernel, shift, system.y).alpha) < 1e-8);
        let cut_short = descend(system, 3, 1e-10, f64::INFINITY, || true);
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
    for (smallest, rank, digits_lost) in [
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
            (solution.rank, solution.digits_lost),
            (rank, digits_lost),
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
fn a_singular_kernel_stays_within_its_memory() {
    let mut path = Path::new(PathOptions {
        single: false,
        keep_factor: false,
        spare_bytes: 0.0,
    });
    let kernel = Mat::full(3, 3, 1.0);
    let solutions = path.solve(
        System {
            kernel: kernel.as_ref(),
            shift: 0.0,
            y: &[1.0; 3],
        },
        &[1, 3],
    );
    assert!(matches!(solutions[..], [Ok(_), Err(Error::NoRoom(_))]));
}
