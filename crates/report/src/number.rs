//! Numbers rounded for people.

use crate::Statistic;

pub(crate) fn with_error(statistic: Statistic) -> String {
    match statistic.se() {
        Some(se) => format!("{:.3} ± {se:.3}", statistic.mean),
        None => format!("{:.3}", statistic.mean),
    }
}
