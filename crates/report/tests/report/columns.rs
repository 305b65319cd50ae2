//! The columns of the made-up sweeps, declared as a run declares them.

use sharplaw_core::{Column, Columns, Origin};

pub fn columns(keys: &[&str], metrics: &[&str]) -> Columns {
    Columns {
        keys: keys.iter().map(|name| column(name)).collect(),
        metrics: metrics.iter().map(|name| column(name)).collect(),
    }
}

fn column(name: &str) -> Column {
    let released = released().into_iter().map(Column::of_version_0_1);
    let mut known = released.chain(appended());
    known.find(|column| column.name == name).expect(name)
}

fn word(name: &'static str) -> Column {
    Column::setting(name, name, name).text()
}

fn released() -> Vec<Column> {
    let measured = Column::measured;
    let rate = |name, title| Column::new(name, title, Origin::Rate);
    let eigenvalue = |name, title| {
        measured(name, title)
            .quantity("eigenvalue")
            .figure("spectrum")
    };
    vec![
        word("model"),
        word("data"),
        word("activation"),
        Column::setting("d", "input dimension d", "d"),
        Column::setting("n", "training samples n", "n"),
        Column::setting("k", "width k", "k"),
        Column::new("p", "parameters p", Origin::Implied),
        Column::setting("ridge", "ridge", "ridge"),
        Column::new("scale", "scale", Origin::Implied).text(),
        Column::setting("output_scale", "output scale s", "s"),
        Column::setting("delta", "attack budget δ", "δ").measure_only(),
        Column::parameter("t"),
        measured("sensitivity", "sensitivity S").quantity("sensitivity S"),
        measured("sensitivity_rms", "root mean square of S").quantity("sensitivity S"),
        measured("train_mse", "training error (MSE)").quantity("mean squared error"),
        measured("test_mse", "test error (MSE)").quantity("mean squared error"),
        measured("test_accuracy", "test accuracy").quantity("accuracy"),
        measured("output_rms", "root mean square of f"),
        measured("rank", "rank"),
        measured("residual", "residual").unfitted(),
        measured("solver", "solver").text(),
        eigenvalue("lambda_min", "smallest eigenvalue of K"),
        eigenvalue("lambda_max", "largest eigenvalue of K"),
        measured("a_fro", "Frobenius norm of A").figure("interaction"),
        measured("attack_accuracy", "accuracy under attack")
            .quantity("accuracy")
            .figure("attack")
            .preferred(),
        measured("attack_shift", "change in f under attack")
            .figure("attack")
            .headline(),
        Column::new(
            "predicted",
            "predicted rms of S (heuristic)",
            Origin::Prediction,
        )
        .predicts("sensitivity_rms")
        .when_empty("it needs a kernel model"),
        rate("universal_rate", "universal law, √(nd/p)"),
        rate("rf_lower_rate", "n^(1/6)").theorem("4.5"),
    ]
}

fn appended() -> Vec<Column> {
    vec![
        word("teacher"),
        Column::setting("noise", "label noise", "noise"),
        Column::setting("flip", "share of labels flipped", "flip"),
        word("classes"),
        word("covariance").restates("power_law"),
        Column::setting("power_law", "power law a", "a"),
        Column::setting("test_points", "test points", "test_points"),
        Column::setting("epochs", "epochs", "epochs"),
        Column::new("guess", "predicted test error", Origin::Prediction).predicts("test_mse"),
        Column::new("floor", "predicted floor", Origin::Prediction).beside("sensitivity"),
        Column::measured("theorem", "theorem").text(),
        // No run has these, so the report can know them only from their declarations.
        Column::measured("margin", "smallest margin")
            .figure("margin")
            .headline(),
        Column::new("margin_scaling", "1/√n", Origin::Rate)
            .theorem("9.9")
            .figure("margin"),
    ]
}
