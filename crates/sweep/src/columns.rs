//! The metric columns of a sweep.

use sharplaw_theory::rate_columns;

use crate::{Method, Model, Settings};

/// The metric columns that a sweep of these models can fill, in order.
pub fn columns(settings: &Settings, models: &[Model]) -> Vec<&'static str> {
    let (rf, network) = (
        models.contains(&Model::Rf),
        models.contains(&Model::Network),
    );
    let Settings {
        spectrum,
        interaction,
        attack,
        method,
        ..
    } = *settings;
    let groups: [(bool, &[&'static str]); 11] = [
        (
            true,
            &[
                "sensitivity",
                "sensitivity_max",
                "sensitivity_rms",
                "tangent_sensitivity",
            ],
        ),
        (
            true,
            &["train_mse", "test_mse", "test_accuracy", "output_rms"],
        ),
        (true, &["rank", "residual", "solver"]),
        (method == Method::Gd || network, &["steps", "stop"]),
        (network, &["weight_movement"]),
        (spectrum, &["lambda_min", "lambda_max"]),
        (
            spectrum && rf,
            &["centered_lambda_min", "centered_lambda_max"],
        ),
        (
            interaction,
            &["a_fro", "a_op", "interaction_fro", "interaction_op"],
        ),
        (interaction && rf, &["centered_a_fro"]),
        (
            attack,
            &[
                "attack_shift",
                "attack_accuracy",
                "lipschitz_lower",
                "average_stability",
            ],
        ),
        (true, &["predicted"]),
    ];
    let measured = groups
        .into_iter()
        .filter(|group| group.0)
        .flat_map(|group| group.1.iter().copied());
    let tangent = network || models.contains(&Model::Ntk);
    measured
        .chain(rate_columns(spectrum, interaction, rf, tangent))
        .collect()
}

/// Whether a metric column holds words.
pub fn is_text_column(name: &str) -> bool {
    matches!(name, "solver" | "stop")
}
