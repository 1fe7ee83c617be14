//! The `jarvis-flags` command.

fn main() -> std::process::ExitCode {
    jarvis_flags::jarvis::main()
}
