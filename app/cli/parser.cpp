// The only file that includes CLI11.

#include "app/cli/parser.h"

#include "app/cli/command.h"
#include "core/base/text.h"
#include "core/model/open_model.h"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <cstring>

namespace tensorstep::app {
namespace {

void describe(CLI::App& app, Command& command)
{
    Parser parser(app);
    command.declare(parser);
    std::string footer = "Examples:";
    for (const std::string& example : command.help().examples) {
        footer += "\n  " + example;
    }
    app.footer(footer);
}

ExitCode runReporting(Command& command)
{
    try {
        const ExitCode code = command.run();
        require(std::fflush(stdout) == 0 && std::ferror(stdout) == 0, "cannot write to standard output: {}",
                std::generic_category().message(errno));
        return code;
    } catch (const UsageError& error) {
        printNotice(error.what());
        return ExitCode::WrongUsage;
    } catch (const MemberRequired& error) {
        printNotice(error.what());
        return ExitCode::WrongUsage;
    } catch (const std::bad_alloc&) {
        printNotice("out of memory");
    } catch (const std::exception& error) {
        printNotice(error.what());
    }
    return ExitCode::Failed;
}

} // namespace

void Parser::required(const std::string& name, const std::string& valueName, std::string& target,
                      const std::string& help)
{
    command_->add_option(name, target, help)->type_name(valueName)->required();
}

void Parser::flag(const std::string& name, bool& target, const std::string& help)
{
    command_->add_flag(name, target, help);
}

void Parser::option(const std::string& name, const std::string& valueName, std::string& target, const std::string& help)
{
    command_->add_option(name, target, help)->type_name(valueName)->default_str(target);
}

void Parser::repeated(const std::string& name, const std::string& valueName, std::vector<std::string>& target,
                      const std::string& help)
{
    command_->add_option(name, target, help)->type_name(valueName)->allow_extra_args(false);
}

void Parser::choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                    const std::string& help)
{
    command_->add_option(name, target, help)
        ->type_name(CLI::detail::join(choices, "|"))
        ->check(CLI::IsMember(choices).description(""))
        ->default_str(target);
}

void Parser::integer(const std::string& name, std::optional<int64_t>& target, int64_t min, int64_t max,
                     const std::string& help)
{
    command_->add_option_function<int64_t>(
                name, [&target](int64_t value) { target = value; }, help)
        ->type_name("N")
        ->check(CLI::Range(min, max).description(""))
        ->default_str(target ? std::to_string(*target) : "");
}

void Parser::real(const std::string& name, const std::string& valueName, std::optional<double>& target,
                  const std::string& help)
{
    command_->add_option_function<double>(
                name, [&target](double value) { target = value; }, help)
        ->type_name(valueName);
}

void printNotice(const std::string& message)
{
    std::fputs(fmt::format("tensorstep: {}\n", printableLines(message)).c_str(), stderr);
}

ExitCode dispatch(int argc, char** argv, const std::vector<std::unique_ptr<Command>>& commands, Command* fallback)
{
    CLI::App app("TensorStep: see, step through and debug TensorFlow Lite (LiteRT) models.", "tensorstep");
    app.set_version_flag("--version", "tensorstep " TENSORSTEP_VERSION);
    app.require_subcommand(fallback != nullptr ? 0 : 1, 1);
    if (fallback != nullptr) {
        describe(app, *fallback);
    }
    Command* chosen = fallback;
    for (const std::unique_ptr<Command>& command : commands) {
        CLI::App* subcommand = app.add_subcommand(command->help().name, command->help().summary);
        describe(*subcommand, *command);
        subcommand->callback([&] { chosen = command.get(); });
    }
    try {
        app.parse(argc, argv);
        // The window's own arguments would otherwise be accepted before a subcommand, and ignored.
        if (chosen != fallback && !app.parse_order().empty()) {
            throw CLI::ValidationError(app.parse_order()[0]->get_name() + " must come after the subcommand");
        }
    } catch (const CLI::Success& request) {
        app.exit(request);
        return ExitCode::Done;
    } catch (const CLI::ParseError& error) {
        printNotice(fmt::format("{}\nRun with --help to see the options.", error.what()));
        return ExitCode::WrongUsage;
    }
    return runReporting(*chosen);
}

} // namespace tensorstep::app
