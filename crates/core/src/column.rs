//! What a column of the results is called, and what it means.

use std::borrow::Cow;

/// Where a column's values come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The config chooses them.
    Setting,
    /// They follow from the settings, as p does from k and d.
    Implied,
    /// They are measured on a fitted model.
    Measured,
    /// A heuristic for a measured quantity.
    Prediction,
    /// A theorem's scaling, whose constant is not known.
    Rate,
    /// A theorem's bound or limit, constant included.
    Bound,
}

/// One column of the results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its heading in CSV files.
    pub name: Cow<'static, str>,
    /// Its name on an axis or in a sentence.
    pub title: Cow<'static, str>,
    /// A setting's name in "δ = 0.1".
    pub symbol: Cow<'static, str>,
    /// What it has in common with other columns, which can name an axis that they share.
    pub quantity: Option<&'static str>,
    /// Where its values come from.
    pub origin: Origin,
    /// The theorem that it is credited to, in the rows whose `theorem` column names that theorem.
    pub theorem: Option<&'static str>,
    /// It holds words, and so has no mean.
    pub text: bool,
    /// It is written after all the columns of version 0.1, whose places programs rely on.
    pub appended: bool,
    /// The figure that shows this metric when a config asks for none. Metrics can share one.
    pub figure: Option<&'static str>,
    /// This metric is in the terminal's table, beside S and the test error.
    pub headline: bool,
    /// This metric's exponents in the sizes are worth fitting.
    pub fitted: bool,
    /// This setting changes how a model is measured, and so leaves most metrics as they are.
    pub measure_only: bool,
    /// The setting whose number this one's words repeat, in the rows that have both.
    pub restates: Option<&'static str>,
    /// Where this metric has values, it is drawn in place of the others of its `figure`.
    pub preferred: bool,
    /// The measured metric on whose axis this theory is drawn, in default figures too.
    pub beside: Option<&'static str>,
    /// It estimates that metric cell by cell, so the page says how far apart the two are.
    pub predicts: bool,
    /// Why it can be empty and how to get it, for a plot that asks for it in vain.
    pub when_empty: Option<&'static str>,
}

impl Column {
    /// A column of numbers, which comes after those of version 0.1.
    pub const fn new(name: &'static str, title: &'static str, origin: Origin) -> Self {
        Self {
            name: Cow::Borrowed(name),
            title: Cow::Borrowed(title),
            symbol: Cow::Borrowed(name),
            quantity: None,
            origin,
            theorem: None,
            text: false,
            appended: true,
            figure: None,
            headline: false,
            fitted: true,
            measure_only: false,
            restates: None,
            preferred: false,
            beside: None,
            predicts: false,
            when_empty: None,
        }
    }

    /// A setting that sentences call by a symbol.
    pub const fn setting(name: &'static str, title: &'static str, symbol: &'static str) -> Self {
        Self {
            name: Cow::Borrowed(name),
            title: Cow::Borrowed(title),
            symbol: Cow::Borrowed(symbol),
            quantity: None,
            origin: Origin::Setting,
            theorem: None,
            text: false,
            appended: true,
            figure: None,
            headline: false,
            fitted: true,
            measure_only: false,
            restates: None,
            preferred: false,
            beside: None,
            predicts: false,
            when_empty: None,
        }
    }

    /// A measured column.
    pub const fn measured(name: &'static str, title: &'static str) -> Self {
        Self::new(name, title, Origin::Measured)
    }

    /// The column of an activation's parameter.
    pub fn parameter(parameter: &str) -> Self {
        let name = format!("param_{parameter}");
        // These would pass for sizes.
        let is_size = ["d", "n", "k", "p"].contains(&parameter);
        Self {
            title: format!("activation parameter {parameter}").into(),
            symbol: if is_size { &name } else { parameter }.to_owned().into(),
            name: name.into(),
            ..Self::new("", "", Origin::Implied).of_version_0_1()
        }
    }

    /// The activation's parameter, if [`Column::parameter`] made this column.
    pub fn parameter_name(&self) -> Option<&str> {
        self.name.strip_prefix("param_")
    }

    /// Whether it is a share of right answers, which is bounded and of which more is better.
    pub fn is_accuracy(&self) -> bool {
        self.quantity == Some("accuracy")
    }

    /// A stored column of which nothing but the name is known.
    pub fn undeclared(name: &str, origin: Origin) -> Self {
        Self {
            name: name.to_owned().into(),
            title: name.replace('_', " ").into(),
            symbol: name.to_owned().into(),
            ..Self::new("", "", origin)
        }
    }

    /// The same, measuring this quantity.
    pub const fn quantity(mut self, quantity: &'static str) -> Self {
        self.quantity = Some(quantity);
        self
    }

    /// The same, credited to this theorem.
    pub const fn theorem(mut self, theorem: &'static str) -> Self {
        self.theorem = Some(theorem);
        self
    }

    /// The same, holding words.
    pub const fn text(mut self) -> Self {
        self.text = true;
        self
    }

    /// The same, drawn by default in the figure of this name.
    pub const fn figure(mut self, figure: &'static str) -> Self {
        self.figure = Some(figure);
        self
    }

    /// The same, shown in the terminal's table.
    pub const fn headline(mut self) -> Self {
        self.headline = true;
        self
    }

    /// The same, left out of `fits.csv`, as befits rounding error or a ratio of the sizes.
    pub const fn unfitted(mut self) -> Self {
        self.fitted = false;
        self
    }

    /// The same, splitting only the curves of the metrics that depend on it.
    pub const fn measure_only(mut self) -> Self {
        self.measure_only = true;
        self
    }

    /// The same, repeating in words the number of another setting.
    pub const fn restates(mut self, setting: &'static str) -> Self {
        self.restates = Some(setting);
        self
    }

    /// The same, drawn in place of the other metrics of its figure wherever it has values.
    pub const fn preferred(mut self) -> Self {
        self.preferred = true;
        self
    }

    /// The same, drawn beside a measured metric without being an estimate of it.
    pub const fn beside(mut self, metric: &'static str) -> Self {
        self.beside = Some(metric);
        self
    }

    /// The same, drawn beside a measured metric and held against it.
    pub const fn predicts(mut self, metric: &'static str) -> Self {
        self.predicts = true;
        self.beside(metric)
    }

    /// The same, with a hint that follows "No cell here has a value of NAME: ", without a full stop.
    pub const fn when_empty(mut self, hint: &'static str) -> Self {
        self.when_empty = Some(hint);
        self
    }

    /// The same, in the place that it had in version 0.1. No new column may take this.
    pub const fn of_version_0_1(mut self) -> Self {
        self.appended = false;
        self
    }
}
