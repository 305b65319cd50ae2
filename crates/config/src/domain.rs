//! The numbers that a key takes.

use crate::limits::{self, grouped};

/// What a key takes. Every number passes through this, wherever it comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    /// Whole numbers from 1, or formulas in the sizes named.
    Size(&'static [&'static str]),
    /// The same in d and n, or `"inf"`.
    Width,
    /// Whole numbers between these two.
    Whole(u32, u32),
    Positive,
    NonNegative,
    /// From 0 to 1.
    Share,
    Real,
}

impl Domain {
    pub fn variables(self) -> &'static [&'static str] {
        match self {
            Self::Size(variables) => variables,
            Self::Width => &["d", "n"],
            _ => &[],
        }
    }

    /// The value that `x` stands for, or else what was wanted.
    pub fn admit(self, x: f64) -> std::result::Result<f64, String> {
        match self {
            Self::Size(_) | Self::Width if (1.0..=limits::SIZE as f64).contains(&x.round()) => {
                Ok(x.round())
            }
            Self::Size(_) | Self::Width => {
                Err(format!("from 1 to {}", grouped(limits::SIZE as f64)))
            }
            Self::Whole(least, most) if !(least.into()..=most.into()).contains(&x.round()) => {
                Err(format!("from {least} to {}", grouped(most.into())))
            }
            Self::Whole(..) => Ok(x.round()),
            Self::Positive if x <= 0.0 => Err("above 0".to_owned()),
            Self::NonNegative if x < 0.0 => Err("0 or more".to_owned()),
            Self::Share if !(0.0..=1.0).contains(&x) => Err("from 0 to 1".to_owned()),
            _ => Ok(x),
        }
    }
}
