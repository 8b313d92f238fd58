fn main() -> std::process::ExitCode {
    policy_generator::cli::main()
}
