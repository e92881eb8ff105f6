//! Chooses programs or shapes by the names on the command line.

use anyhow::{Result, anyhow};

/// The items whose name contains a filter, or all if there are no filters. Fails with the first filter
/// that matches nothing.
pub fn select<T>(mut items: Vec<T>, filters: &[String], name: impl Fn(&T) -> String) -> Result<Vec<T>, &str> {
    if let Some(idle) = filters.iter().find(|&filter| !items.iter().any(|item| name(item).contains(filter))) {
        return Err(idle);
    }
    items.retain(|item| filters.is_empty() || filters.iter().any(|filter| name(item).contains(filter)));
    Ok(items)
}

/// The same for generated shapes, whose names an error lists.
pub fn shapes<T: Copy + ToString>(all: &[T], filters: &[String]) -> Result<Vec<T>> {
    select(all.to_vec(), filters, T::to_string).map_err(|filter| {
        let names: Vec<_> = all.iter().map(T::to_string).collect();
        anyhow!("no shape matches `{filter}`: there are {}", names.join(", "))
    })
}
