//! Tests of the public interface, in one binary.

mod accuracy;
mod derivatives;
mod extremes;
mod gaps;
mod libraries;
mod syntax;

use sharplaw_formula::{Formula, Program};

#[track_caller]
fn parse(text: &str) -> Formula {
    Formula::parse(text, &["x"]).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn eval(program: &Program, x: &[f64]) -> Vec<f64> {
    let mut y = vec![f64::NAN; x.len()];
    program.eval(x, &mut y);
    y
}

fn eval_f32(program: &Program, x: &[f64]) -> Vec<f64> {
    let x: Vec<f32> = x.iter().map(|&x| x as f32).collect();
    let mut y = vec![f32::NAN; x.len()];
    program.eval_f32(&x, &mut y);
    y.into_iter().map(f64::from).collect()
}
