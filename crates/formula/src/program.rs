//! A formula in one variable, compiled for evaluation over slices.

use std::cell::RefCell;

use crate::careful;
use crate::node::Node;
use crate::schedule::Schedule;
use crate::simd::{self, InstructionSet, Real, Register};
use crate::wide::Wide;

thread_local! {
    /// The working space of the two evaluators, kept so that a call does not allocate.
    static SCRATCH: RefCell<(Vec<Register>, Vec<Wide>)> = const { RefCell::new((Vec::new(), Vec::new())) };
}

/// A compiled formula or derivative. A result does not depend on its position in the slice.
#[derive(Clone, Debug)]
pub struct Program {
    nodes: Vec<Node>,
    schedule: Schedule,
    instructions: InstructionSet,
}

impl Program {
    pub(crate) fn new(nodes: Vec<Node>) -> Self {
        Self {
            schedule: Schedule::new(&nodes),
            nodes,
            instructions: InstructionSet::best(),
        }
    }

    /// The same program on another instruction set than the best.
    pub fn on(self, instructions: InstructionSet) -> Self {
        Self {
            instructions,
            ..self
        }
    }

    /// The number of operations, variables and constants.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Writes the value at each `x` into `y`, which must be as long.
    // Not inlined, so that the kernels are compiled here, once and optimised.
    #[inline(never)]
    pub fn eval(&self, x: &[f64], y: &mut [f64]) {
        self.run(x, y);
    }

    /// The same in single precision.
    #[inline(never)]
    pub fn eval_f32(&self, x: &[f32], y: &mut [f32]) {
        self.run(x, y);
    }

    fn run<T: Real>(&self, x: &[T], y: &mut [T]) {
        assert_eq!(x.len(), y.len(), "x and y must have one length");
        SCRATCH.with_borrow_mut(|(registers, values)| {
            if simd::run(self.instructions, &self.schedule, registers, x, y) {
                return;
            }
            for (&x, y) in x.iter().zip(y).filter(|(_, y)| !y.is_finite()) {
                *y = T::of(careful::value(&self.nodes, &[x.into()], values));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Formula;
    use crate::node::FUNCTIONS;

    fn needs_no_care<T: Real>(program: &Program, x: &[f64]) -> bool {
        let x: Vec<T> = x.iter().map(|&x| T::of(x)).collect();
        InstructionSet::available()
            .into_iter()
            .all(|(_, instructions)| {
                simd::run(
                    instructions,
                    &program.schedule,
                    &mut Vec::new(),
                    &x,
                    &mut x.clone(),
                )
            })
    }

    /// The careful evaluator would hide a kernel that gave up everywhere.
    #[test]
    fn ordinary_arguments_stay_on_the_fast_path() {
        let x: Vec<f64> = (-500..500).map(|i| f64::from(i) / 25.0 + 0.01).collect();
        let calls = FUNCTIONS.map(|(name, _)| match name {
            "log" | "log1p" | "sqrt" => format!("{name}(abs(x))"),
            "acosh" => "acosh(1 + abs(x))".to_owned(),
            "atanh" => "atanh(x / 21)".to_owned(),
            _ => format!("{name}(x)"),
        });
        let others = [
            "max(x, 0)^1.5",
            "exp(-x^2)",
            "if(x == 0, 1, sin(x) / x)",
            "if(x > 0, log(x), 0)",
            "x / (1 + exp(-x))",
        ];
        for text in calls.iter().map(String::as_str).chain(others) {
            for order in 0..3 {
                let program = Formula::parse(text, &["x"]).unwrap().program(order, &[]);
                assert!(needs_no_care::<f64>(&program, &x), "{text} {order}");
                assert!(needs_no_care::<f32>(&program, &x), "{text} {order}");
            }
        }
    }
}
