//! The values of a swept number: lists, ranges and formulas of sizes.

use std::collections::HashSet;

use crate::domain::Domain;
use crate::error::Result;
use crate::item::Item;
use crate::limits::{self, grouped};
use crate::node::Node;
use crate::place::Place;

/// The values of one key, which may depend on the sizes before it.
#[derive(Clone, Debug)]
pub struct Axis {
    name: String,
    domain: Domain,
    items: Vec<(Item, Place)>,
    pub place: Place,
}

impl Axis {
    pub fn read(node: &Node, name: &str, domain: Domain) -> Result<Self> {
        let item = |node: &Node| Ok((Item::read(node, domain)?, node.place.clone()));
        Ok(Self {
            name: name.to_owned(),
            domain,
            items: node.some_items()?.iter().map(item).collect::<Result<_>>()?,
            place: node.place.clone(),
        })
    }

    /// Where `"inf"` is written, if it is.
    pub fn infinite(&self) -> Option<&Place> {
        let mut items = self.items.iter();
        items.find_map(|(item, place)| matches!(item, Item::Infinite).then_some(place))
    }

    /// Whether some value depends on the first of the sizes, which is d.
    pub fn needs_d(&self) -> bool {
        self.items.iter().any(|(item, _)| item.uses(0))
    }

    /// The number of values, repeats included, found without listing them.
    pub fn count(&self, sizes: &[f64]) -> Result<f64> {
        let items = self.items.iter();
        items.map(|item| self.count_of(item, sizes)).sum()
    }

    /// The values as written, less repeats.
    pub fn values(&self, sizes: &[f64]) -> Result<Vec<f64>> {
        let (name, count) = (&self.name, self.count(sizes)?);
        if count > limits::CELLS as f64 {
            let (count, limit) = (grouped(count), grouped(limits::CELLS as f64));
            return Err(self.place.error(format!(
                "`{name}` has {count} values, and a sweep may have {limit} cells; take fewer"
            )));
        }
        let (mut values, mut seen) = (Vec::new(), HashSet::new());
        for written @ (item, place) in &self.items {
            for index in 0..self.count_of(written, sizes)? as usize {
                let x = item.value(index, sizes);
                let admitted = match item {
                    Item::Infinite => Ok(x),
                    _ => self.domain.admit(x),
                };
                let x = admitted.map_err(|wanted| {
                    let given = self.given(item, sizes);
                    let x = if x.abs() < 1e15 {
                        x.to_string()
                    } else {
                        format!("{x:e}")
                    };
                    place.error(format!("`{name}` must be {wanted}, but is {x}{given}"))
                })?;
                if seen.insert(x.to_bits()) {
                    values.push(x);
                }
            }
        }
        Ok(values)
    }

    /// The values of an axis of sizes that depend on no other.
    pub fn sizes(&self) -> Result<Vec<usize>> {
        Ok(self
            .values(&[])?
            .into_iter()
            .map(|size| size as usize)
            .collect())
    }

    fn count_of(&self, (item, place): &(Item, Place), sizes: &[f64]) -> Result<f64> {
        let count = item.count(sizes);
        count.map_err(|reason| place.error(format!("{reason}{}", self.given(item, sizes))))
    }

    /// " where d = 10", for the sizes that the formulas of `item` use.
    fn given(&self, item: &Item, sizes: &[f64]) -> String {
        let named = self.domain.variables().iter().zip(sizes).enumerate();
        let used = named.filter(|(index, _)| item.uses(*index));
        let used: Vec<String> = used.map(|(_, (name, x))| format!("{name} = {x}")).collect();
        match used.is_empty() {
            true => String::new(),
            false => format!(" where {}", used.join(" and ")),
        }
    }
}
