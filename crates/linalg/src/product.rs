//! General matrix products.

use std::sync::OnceLock;
use std::time::Instant;

use faer::{Mat, MatMut, MatRef};

use crate::Real;
use crate::real::Update;

/// The least multiply-adds that repay handing a task to another thread.
const TASK: usize = 1 << 22;

/// A task of so many loses nothing by being one of more.
const LARGE_TASK: usize = 1 << 27;

/// Reading an entry from memory takes as long as so many multiply-adds. That is the time of a product
/// with a few vectors.
const READ_WORK: usize = 16;

/// Parts are whole multiples of so many rows or columns, which fill the tiles of the kernels.
const UNIT: usize = 48;

/// Into how many tasks to split so many multiply-adds.
pub(crate) fn tasks(work: usize) -> usize {
    let threads = rayon::current_num_threads();
    if threads == 1 {
        return 1;
    }
    // More tasks than threads, so that a thread which is held up does not hold up the rest.
    let each = (work / LARGE_TASK / threads).clamp(2, 16);
    let tasks = (each * threads).min(work / TASK).max(1);
    // A task left over would run while the other threads wait.
    if tasks > threads {
        tasks - tasks % threads
    } else {
        tasks
    }
}

/// The tasks of the product ab.
fn tasks_of<T>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> usize {
    let [rows, columns] = [a.nrows(), b.ncols()].map(|len| len.max(READ_WORK));
    tasks(rows * a.ncols() * columns)
}

/// Where to cut `len` rows or columns so that `tasks / 2` of the tasks get the first part.
fn cut(len: usize, tasks: usize) -> usize {
    let even = len * (tasks / 2) / tasks;
    (even + UNIT / 2) / UNIT * UNIT
}

pub(crate) fn update<T: Real>(
    dst: MatMut<'_, T>,
    how: Update,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    tasks: usize,
) {
    if tasks <= 1 || dst.nrows().max(dst.ncols()) < 2 * UNIT {
        return T::gemm(dst, how, a, b);
    }
    let (first, second) = (tasks / 2, tasks - tasks / 2);
    if dst.nrows() >= dst.ncols() {
        let at = cut(dst.nrows(), tasks);
        let ((top, bottom), (a_top, a_bottom)) = (dst.split_at_row_mut(at), a.split_at_row(at));
        rayon::join(
            || update(top, how, a_top, b, first),
            || update(bottom, how, a_bottom, b, second),
        );
    } else {
        let at = cut(dst.ncols(), tasks);
        let ((left, right), (b_left, b_right)) = (dst.split_at_col_mut(at), b.split_at_col(at));
        rayon::join(
            || update(left, how, a, b_left, first),
            || update(right, how, a, b_right, second),
        );
    }
}

/// dst = ab.
pub fn multiply<T: Real>(dst: MatMut<'_, T>, a: MatRef<'_, T>, b: MatRef<'_, T>) {
    update(dst, Update::REPLACE, a, b, tasks_of(a, b));
}

/// dst += scale·ab.
pub fn multiply_add<T: Real>(dst: MatMut<'_, T>, scale: f64, a: MatRef<'_, T>, b: MatRef<'_, T>) {
    update(dst, Update::add(scale), a, b, tasks_of(a, b));
}

/// ab.
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(a.nrows(), b.ncols());
    multiply(result.as_mut(), a, b);
    result
}

/// Floating-point operations a second of one core's f64 products, measured once, in a few
/// milliseconds.
pub fn flop_rate() -> f64 {
    const SIZE: usize = 144;
    static RATE: OnceLock<f64> = OnceLock::new();
    *RATE.get_or_init(|| {
        let (a, mut out) = (Mat::full(SIZE, SIZE, 1.0), Mat::zeros(SIZE, SIZE));
        let seconds = (0..40).map(|_| {
            let start = Instant::now();
            f64::gemm(out.as_mut(), Update::REPLACE, a.as_ref(), a.as_ref());
            start.elapsed().as_secs_f64().max(1e-6)
        });
        2.0 * SIZE.pow(3) as f64 / seconds.fold(f64::INFINITY, f64::min)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_near, outer, random};

    #[test]
    fn a_cut_is_near_even_and_leaves_both_parts_some() {
        for (len, tasks) in (2 * UNIT..1000).flat_map(|len| (2..10).map(move |tasks| (len, tasks)))
        {
            let at = cut(len, tasks);
            assert!(0 < at && at < len, "{len} in {tasks}");
            assert!(at.abs_diff(len * (tasks / 2) / tasks) <= UNIT / 2);
        }
    }

    #[test]
    fn threads_get_equally_many_tasks() {
        for threads in [2, 3, 8] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
            pool.build().unwrap().install(|| {
                for work in (threads..5000).map(|count| count * TASK) {
                    assert_eq!(tasks(work) % threads, 0, "{work} on {threads}");
                }
                let (a, x) = (Mat::<f64>::zeros(2000, 2048), Mat::zeros(2048, 1));
                assert!(tasks_of(a.as_ref(), x.as_ref()) >= threads);
            });
        }
    }

    #[test]
    fn a_split_product_is_the_product() {
        for (rows, columns, tasks) in [(131, 40, 3), (33, 150, 5), (1, 70, 2), (0, 4, 2)] {
            let (a, b) = (random(rows, 17, 1), random(columns, 17, 2));
            let mut result = Mat::zeros(rows, columns);
            update(
                result.as_mut(),
                Update::REPLACE,
                a.as_ref(),
                b.transpose(),
                tasks,
            );
            let expected = outer(&a, &b);
            for j in 0..columns {
                assert_near(result.col_as_slice(j), expected.col_as_slice(j), 1e-13);
            }
        }
    }
}
