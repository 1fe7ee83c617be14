//! Reading, editing and saving the user's config file.

#[cfg(target_os = "linux")]
mod access_lists;
mod edits;
#[cfg(target_os = "linux")]
mod file_systems;
mod other_editors;
mod reading;
mod saving;
mod secrets;
