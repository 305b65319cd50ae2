//! Numbers rounded for people.

use sharplaw_core::Value;

use crate::Statistic;

/// Magnitudes that read well without an exponent.
const PLAIN: std::ops::Range<f64> = 1e-3..1e6;

/// The power of ten of the leading digit, once `x` is rounded to so many digits.
fn leading_power(x: f64, digits: usize) -> i32 {
    let text = format!("{x:.*e}", digits - 1);
    let power = text.split_once('e').and_then(|(_, e)| e.parse().ok());
    power.unwrap_or(0)
}

/// `x` to so many significant digits, keeping all of those before the point.
pub fn rounded(x: f64, digits: usize) -> String {
    if x == 0.0 || !x.is_finite() {
        Value::Number(x).to_string()
    } else if PLAIN.contains(&x.abs()) {
        let decimals = (digits as i32 - 1 - leading_power(x, digits)).max(0);
        format!("{x:.*}", decimals as usize)
    } else {
        format!("{x:.*e}", digits - 1)
    }
}

/// The nearest number of so many significant digits.
pub(crate) fn snapped(x: f64, digits: usize) -> f64 {
    format!("{x:.*e}", digits - 1).parse().unwrap_or(x)
}

/// A setting: as the user wrote it, unless it is the long result of a range.
pub(crate) fn setting(x: f64) -> String {
    let was_typed = x.fract() == 0.0 || snapped(x, 8) == snapped(x, 13);
    let x = snapped(x, if was_typed { 13 } else { 4 });
    if x != 0.0 && x.abs() < PLAIN.start {
        format!("{x:e}")
    } else {
        Value::Number(x).to_string()
    }
}

/// A key column's value.
pub(crate) fn key(value: &Value) -> String {
    value.number().map_or_else(|| value.to_string(), setting)
}

/// A mean and its standard error, with no more digits than the error supports.
pub(crate) fn with_error(statistic: Statistic) -> String {
    let mean = statistic.mean;
    let Some(se) = statistic.se().filter(|&se| se > 0.0) else {
        let is_count = mean.fract() == 0.0 && mean.abs() < PLAIN.end;
        return rounded(mean, if is_count { 1 } else { 4 });
    };
    let last_power = leading_power(se, 2) - 1;
    let digits = leading_power(mean.abs().max(se), 2) - last_power + 1;
    if PLAIN.contains(&mean.abs().max(se)) && digits <= 5 {
        let decimals = (-last_power).max(0) as usize;
        format!("{mean:.decimals$} ± {se:.decimals$}")
    } else {
        let digits = digits.clamp(2, 4) as usize;
        let is_large = mean.abs() >= PLAIN.end;
        let se = if is_large {
            format!("{se:.0e}")
        } else {
            rounded(se, 1)
        };
        format!("{} ± {se}", rounded(mean, digits))
    }
}

/// "45.2 ± 1.2" for print, on one line.
pub(crate) fn mean_in_print(statistic: Statistic) -> String {
    let parts: Vec<String> = with_error(statistic).split(' ').map(typeset).collect();
    parts.join("\u{a0}")
}

/// What stands before numbers that [`median_in_print`] wrote.
pub(crate) const MEDIAN_KEY: &str = "median [lower quartile, upper quartile]";

/// "45.2 [30.1, 80.4]" for print, on one line.
pub(crate) fn median_in_print(statistic: Statistic) -> String {
    let [low, median, high] = statistic.quartiles.map(|x| typeset(&rounded(x, 3)));
    format!("{median}\u{a0}[{low},\u{a0}{high}]")
}

/// A setting's values for print, all plain or all in powers of ten.
pub(crate) fn settings(values: &[f64]) -> Vec<String> {
    let written: Vec<String> = values.iter().map(|&x| setting(x)).collect();
    let has_powers = written.iter().any(|text| text.contains('e'));
    let in_powers = |text: &String| match text.parse::<f64>() {
        Ok(x) if has_powers && x != 0.0 => typeset(format!("{x:e}").trim_end_matches("e0")),
        _ => typeset(text),
    };
    written.iter().map(in_powers).collect()
}

/// Rewrites one number for print: `-1e-5` becomes −10⁻⁵.
pub(crate) fn typeset(number: &str) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let number = number.replace("inf", "∞").replace('-', "−");
    let Some((mantissa, power)) = number.split_once('e') else {
        return number;
    };
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    let power: String = power.chars().map(raise).collect();
    match mantissa {
        "1" => format!("10{power}"),
        "−1" => format!("−10{power}"),
        _ => format!("{mantissa}×10{power}"),
    }
}

/// "1 cell", "2 cells".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_has_the_digits_that_its_error_supports() {
        let shown = |mean, se: f64| {
            let sd = Some(2.0 * se);
            with_error(Statistic {
                count: 4,
                mean,
                sd,
                quartiles: [mean; 3],
            })
        };
        assert_eq!(shown(45.2371, 1.234), "45.2 ± 1.2");
        assert_eq!(shown(0.951_23, 0.003_12), "0.9512 ± 0.0031");
        assert_eq!(shown(12345.6, 99.9), "12346 ± 100");
        assert_eq!(shown(1.234e-28, 4.1e-29), "1.23e-28 ± 4e-29");
        assert_eq!(shown(1.0, 1e-16), "1.000 ± 1e-16");
        assert_eq!(shown(400.0, 0.0), "400");
    }

    #[test]
    fn settings_keep_typed_digits_and_lose_rounding_noise() {
        assert_eq!(setting(0.1 + 0.2), "0.3");
        assert_eq!(setting(1.00001), "1.00001");
        assert_eq!(setting(1e-5f64.sqrt()), "0.003162");
        assert_eq!(setting(123_456_789.0), "123456789");
        assert_eq!(typeset(&setting(-1e-5)), "−10⁻⁵");
        assert_eq!(typeset(&setting(f64::INFINITY)), "∞");
    }
}
