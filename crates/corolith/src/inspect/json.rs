//! `--format json`.

use anyhow::Result;
use corolith_report::Versioned;

use super::survey::Survey;

/// `docs/inspecting.md` has the schema.
pub fn render(survey: &Survey) -> Result<String> {
    Ok(serde_json::to_string_pretty(&Versioned::new(survey))? + "\n")
}
