// The only file that includes CLI11.

#include "app/cli/parser.h"

#include "app/cli/command.h"
#include "core/base/text.h"
#include "core/model/open_model.h"
#include "core/platform/standard_streams.h"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <sstream>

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

/// A file that is written to "-" gets standard output to itself.
void reserveOutputIfAsked(const CLI::App& command)
{
    const auto writesThere = [&](const char* name) {
        const CLI::Option* option = command.get_option_no_throw(name);
        return option != nullptr && std::ranges::any_of(option->results(), isStandardStream);
    };
    const auto files = std::ranges::count_if(
        std::array{"--output", "--save", "--save-all", "--csv", "--trace", "--write-plan", "--screenshot"},
        writesThere);
    if (files > 1) {
        throw UsageError("only one file can go to standard output");
    }
    if (files == 1) {
        reserveStandardOutput();
    }
}

ExitCode runReporting(const std::function<ExitCode()>& run)
{
    try {
        const ExitCode code = run();
        requireSystem(std::fflush(stdout) == 0, "write to standard output");
        require(std::ferror(stdout) == 0, "cannot write to standard output");
        return code;
    } catch (const UsageError& error) {
        printNotice(error.what());
        return ExitCode::WrongUsage;
    } catch (const MemberRequired& error) {
        printNotice(error.what());
        return ExitCode::WrongUsage;
    } catch (const std::bad_alloc&) {
        printNotice("out of memory");
    } catch (const std::system_error& error) {
        // fmt::print throws this, and calls its stream "file".
        printNotice(std::ferror(stdout) != 0 ? "cannot write to standard output: " + error.code().message()
                                             : error.what());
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

void Parser::required(const std::string& name, const std::string& valueName, Path& target, const std::string& help)
{
    command_->add_option(name, target, help)->type_name(valueName)->required();
}

void Parser::option(const std::string& name, const std::string& valueName, Path& target, const std::string& help)
{
    command_->add_option(name, target, help)->type_name(valueName);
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
        return runReporting([&] {
            std::ostringstream text;
            app.exit(request, text);
            fmt::print("{}", text.str());
            return ExitCode::Done;
        });
    } catch (const CLI::ParseError& error) {
        printNotice(fmt::format("{}\nRun with --help to see the options.", error.what()));
        return ExitCode::WrongUsage;
    }
    return runReporting([&] {
        reserveOutputIfAsked(chosen == fallback ? app : *app.get_subcommands().front());
        return chosen->run();
    });
}

} // namespace tensorstep::app
