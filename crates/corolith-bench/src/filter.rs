//! Chooses programs or shapes by the names on the command line.

/// The items whose name contains a filter, or all if there are no filters. Fails with the first filter
/// that matches nothing.
pub fn select<T>(mut items: Vec<T>, filters: &[String], name: impl Fn(&T) -> String) -> Result<Vec<T>, &str> {
    if let Some(idle) = filters.iter().find(|&filter| !items.iter().any(|item| name(item).contains(filter))) {
        return Err(idle);
    }
    items.retain(|item| filters.is_empty() || filters.iter().any(|filter| name(item).contains(filter)));
    Ok(items)
}
