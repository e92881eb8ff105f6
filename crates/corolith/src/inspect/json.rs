//! `--format json`.

use anyhow::Result;
use serde::Serialize;

use super::survey::Survey;

/// It rises when a field goes or changes its meaning. `docs/inspecting.md` has the schema.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    survey: &'a Survey,
}

pub fn render(survey: &Survey) -> Result<String> {
    Ok(serde_json::to_string_pretty(&Document { version: VERSION, survey })? + "\n")
}
