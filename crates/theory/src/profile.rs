//! An activation's properties, and which of the paper's assumptions and theorems they meet.

use serde::Serialize;
use sharplaw_activation::Activation;

use crate::error::symbol;
use crate::lipschitz::FARTHEST;
use crate::properties::REACH;
use crate::{ActivationProperties, Error, Kink, Lipschitz, Moments, Parity};

/// Whether an assumption is met or a theorem applies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    /// Yes or no.
    pub holds: bool,
    /// The answer and its reasons, as a sentence that stands alone.
    pub text: String,
}

/// Everything that `sharplaw inspect` shows. The field names are the keys of its JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Profile {
    /// The symmetry.
    pub parity: Parity,
    /// The even part's share of E φ², a constant included.
    pub even_share: f64,
    /// The odd part's share of E φ².
    pub odd_share: f64,
    /// The Gaussian moments.
    pub moments: Moments,
    /// h_r(φ) for r from 0 to 12.
    pub hermite: Vec<f64>,
    /// The Lipschitz constants.
    pub lipschitz: Lipschitz,
    /// Where φ or a derivative is discontinuous.
    pub kinks: Vec<Kink>,
    /// φ is non-linear, and φ, φ′ and φ″ are Lipschitz.
    pub assumption_4_2: Verdict,
    /// φ is non-linear and even, and φ′ is Lipschitz.
    pub assumption_5_1: Verdict,
    /// Assumption 4.2 holds and E φ′ ≠ 0.
    pub theorem_4_5: Verdict,
    /// Assumption 5.1 holds.
    pub theorem_5_4: Verdict,
    /// What else a user should know, the last being how all this was checked.
    pub notes: Vec<String>,
}

impl Profile {
    /// Profiles an activation. Fails where [`ActivationProperties::of`] does.
    pub fn of(activation: &dyn Activation) -> Result<Self, Error> {
        let properties = ActivationProperties::of(activation)?;
        let lipschitz = properties.lipschitz;
        let moments = properties.moments;

        let linear = (moments.nonlinear_variance == 0.0, "φ is linear");
        let steep_slope = (lipschitz.first.is_none(), "φ′ is not Lipschitz");
        let assumption_4_2 = Verdict::of(
            "Assumption 4.2 holds: φ is non-linear, and φ, φ′ and φ″ are Lipschitz.",
            "Assumption 4.2 fails",
            &[
                linear,
                (lipschitz.value.is_none(), "φ is not Lipschitz"),
                steep_slope,
                (lipschitz.second.is_none(), "φ″ is not Lipschitz"),
            ],
        );
        let assumption_5_1 = Verdict::of(
            "Assumption 5.1 holds: φ is non-linear and even, and φ′ is Lipschitz.",
            "Assumption 5.1 fails",
            &[
                linear,
                (properties.parity != Parity::Even, "φ is not even"),
                steep_slope,
            ],
        );
        let theorem_4_5 = Verdict::of(
            "Theorem 4.5 applies: wide random features that fit noisy labels in high dimension \
             have the lower bound S ≳ n^(1/6).",
            "Theorem 4.5 does not apply",
            &[
                (!assumption_4_2.holds, "Assumption 4.2 fails"),
                (moments.mu1 == 0.0, "E φ′(ρ) = 0"),
            ],
        );
        let theorem_5_4 = Verdict::of(
            "Theorem 5.4 applies: the tangent model has S ≲ log k·(1 + √(n/k))·√(n/k) while k ≲ d.",
            "Theorem 5.4 does not apply",
            &[(!assumption_5_1.holds, "Assumption 5.1 fails")],
        );
        Ok(Self {
            parity: properties.parity,
            even_share: 1.0 - properties.odd_share,
            odd_share: properties.odd_share,
            notes: notes(&properties),
            moments,
            hermite: properties.hermite,
            lipschitz,
            kinks: properties.kinks,
            assumption_4_2,
            assumption_5_1,
            theorem_4_5,
            theorem_5_4,
        })
    }

    /// The two assumptions, then the two theorems.
    pub fn verdicts(&self) -> [&Verdict; 4] {
        [
            &self.assumption_4_2,
            &self.assumption_5_1,
            &self.theorem_4_5,
            &self.theorem_5_4,
        ]
    }
}

impl Verdict {
    /// Holds unless one of `faults` is present.
    fn of(yes: &str, no: &str, faults: &[(bool, &str)]) -> Self {
        let present = faults.iter().filter(|(present, _)| *present);
        let reasons: Vec<&str> = present.map(|(_, reason)| *reason).collect();
        let text = match reasons.as_slice() {
            [] => yes.to_owned(),
            [only] => format!("{no}: {only}."),
            [first @ .., last] => format!("{no}: {} and {last}.", first.join(", ")),
        };
        let holds = reasons.is_empty();
        Self { holds, text }
    }
}

fn notes(properties: &ActivationProperties) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(order) = properties.wrong_derivative {
        notes.push(format!(
            "The {} given is not φ's own derivative. Its mean square and Lipschitz constant are \
             those of the function given.",
            symbol(order)
        ));
    }
    if properties.value_jumps {
        notes.push("φ jumps, so with rf f has jumps that its gradient does not see.".to_owned());
    }
    if properties.slope_jumps {
        notes.push("φ′ jumps, so with ntk f has jumps that its gradient does not see.".to_owned());
    }
    notes.push(format!(
        "Checked numerically, not proved: moments and parity by quadrature, kinks on \
         |x| ≤ {REACH}, and slopes by sampling |x| ≤ {FARTHEST}. The theorems also make \
         assumptions on the data and the sizes."
    ));
    notes
}
