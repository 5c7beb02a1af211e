#include "app/cli/scenario_arguments.h"
#include "app/cli/stop_arguments.h"
#include "app/commands/commands.h"
#include "core/analysis/language/generation.h"
#include "core/analysis/language/prefill_check.h"
#include "core/analysis/language/tokenizer.h"
#include "core/base/list_text.h"
#include "core/base/parsing.h"
#include "core/base/text.h"

namespace tensorstep::app {
namespace {

std::string tokenIdsText(const TokenIds& ids)
{
    return listText(ids, [](int64_t id) { return std::to_string(id); }, ",");
}

Json prefillCheckJson(const PrefillCheck& check)
{
    Json result{{"passed", !check.mismatch},
                {"message", check.message()},
                {"signatures", check.signatures},
                {"tolerance", check.tolerance},
                {"largest_error", jsonNumber(check.largestError)},
                {"mismatch", nullptr}};
    if (const auto& mismatch = check.mismatch) {
        result["mismatch"] = {{"signature", mismatch->signature},
                              {"output", mismatch->output},
                              {"position", mismatch->position},
                              {"error", jsonNumber(mismatch->error)},
                              {"invocation", jsonOrNull(mismatch->invocation)}};
    }
    return result;
}

class GenerateCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {
            "generate",
            "Prefill a language model with a prompt, and decode greedily",
            {"tensorstep generate model.litertlm --prompt 'Once upon a time' --tokens 20",
             "tensorstep generate model.tflite --prompt-ids 3,14,15 --tokens 12 --break-on nan",
             "tensorstep generate model.tflite --tokenizer tokenizer.model --prompt 'Hello there' --check-prefill"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The model, a .litertlm or .task bundle, or a workspace");
        scenario_.model.declareOptions(parser);
        parser.option("--prompt", "TEXT", promptText_, "The prompt; the start token goes in front");
        parser.option("--prompt-ids", "ID,ID,...", promptIds_, "The prompt as token ids, taken as they are");
        parser.integer("--tokens", count_, 1, std::numeric_limits<int32_t>::max(),
                       "How many tokens to generate; if absent, 32 or as many as fit");
        parser.option("--tokenizer", "FILE", tokenizerPath_, "A SentencePiece model, in place of the bundle's");
        parser.option("--start-token", "ID|PIECE", startToken_, "Begin --prompt with this, in place of the bundle's");
        parser.repeated("--stop-token", "ID|PIECE", stopTokens_, "End after this token too");
        parser.flag("--no-stop", noStop_, "Go on after the bundle's stop tokens");
        parser.integer("--top", top_, 1, 1 << 20, "How many candidates to show for each token");
        parser.flag("--check-prefill", checksPrefill_,
                    "Check that prefill leaves the same cache as decoding token by token");
        parser.real("--tolerance", "SHARE", tolerance_, "The relative error that --check-prefill allows");
        stops_.declare(parser);
        scenario_.engine.declare(parser);
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        Workspace workspace = openLanguageModel();
        const LanguageModel language(*workspace.scenario.model);
        const Tokenizer tokenizer = openTokenizer(*workspace.scenario.model);
        workspace.scenario = plan(workspace.scenario, language, tokenizer);
        const std::optional<Generation> generation = Generation::of(workspace.scenario, language);
        if (!generation) {
            throw UsageError("give a prompt with --prompt or --prompt-ids");
        }
        Debugger debugger(scenario_.load(workspace));
        std::vector<Breakpoint> breakpoints = stops_.breakpoints(debugger.model(), language.decode.subgraph);
        breakpoints.insert(breakpoints.end(), workspace.breakpoints.begin(), workspace.breakpoints.end());
        debugger.setBreakpoints(breakpoints);
        generate(debugger, language, *generation, tokenizer);

        const bool ended = transcript_.endsWithOneOf(tokenizer.stops);
        const ExitCode exitCode = ended ? ExitCode::Done : exitCodeOf(debugger.stop().reason);
        if (!ended && !debugger.stop().message.empty()) {
            printNotice(debugger.stop().message);
        }
        if (const std::optional<int64_t> choice = transcript_.firstNonFinite()) {
            printNotice(fmt::format("warning: the logits of invocation {} are not finite, so the tokens from there on "
                                    "mean nothing; --break-on nan finds the node",
                                    generation->firstChoice() + *choice));
        }
        std::optional<PrefillCheck> check;
        if (checksPrefill_ && exitCode == ExitCode::Done) {
            check = checkPrefill(debugger.loaded(), language, generation->prompt, tolerance_);
        }
        if (json_) {
            Json result =
                ended ? Json{{"status", "finished"}, {"message", ""}, {"stopped_at", nullptr}} : stopJson(debugger);
            result.update(report(*generation, tokenizer));
            result["stop_token"] = ended;
            if (check) {
                result["prefill_check"] = prefillCheckJson(*check);
            }
            printJson(result);
        } else {
            printEnd(tokenizer, ended, check);
        }
        return check && check->mismatch ? ExitCode::Stopped : exitCode;
    }

private:
    /// A bundle's other models are embedders and encoders, so its main one needs no --member.
    Workspace openLanguageModel()
    {
        try {
            return scenario_.open();
        } catch (const MemberRequired& error) {
            const auto main = std::ranges::find_if(
                error.members, [](const std::string& name) { return lowerCase(name) == "tf_lite_prefill_decode"; });
            if (main == error.members.end() || !scenario_.model.options.member.empty()) {
                throw;
            }
            scenario_.model.options.member = *main;
            return scenario_.open();
        }
    }

    Tokenizer openTokenizer(const Model& model) const
    {
        Tokenizer tokenizer(model, tokenizerPath_);
        for (const std::string& warning : tokenizer.warnings) {
            printNotice("warning: " + warning);
        }
        const auto idsOf = [&](const std::string& token) {
            const std::optional<int64_t> id = parseIndex<int64_t>(token);
            return id ? TokenIds{*id} : tokenizer.idsOf(token);
        };
        if (!startToken_.empty()) {
            tokenizer.start = idsOf(startToken_);
        }
        if (noStop_) {
            tokenizer.stops.clear();
        }
        std::ranges::transform(stopTokens_, std::back_inserter(tokenizer.stops), idsOf);
        return tokenizer;
    }

    /// Without a prompt, the workspace's own stands.
    Scenario plan(const Scenario& base, const LanguageModel& language, const Tokenizer& tokenizer) const
    {
        constexpr int64_t kUsualCount = 32;
        if (!promptText_.empty() && !promptIds_.empty()) {
            throw UsageError("give either --prompt or --prompt-ids, not both");
        }
        if (tolerance_ && !(*tolerance_ >= 0)) {
            throw UsageError("--tolerance takes a number that is not negative");
        }
        std::optional<TokenIds> prompt =
            promptText_.empty() ? parseTokenIds(promptIds_) : tokenizer.encodePrompt(promptText_);
        if (!prompt) {
            throw UsageError(
                fmt::format("--prompt-ids takes token ids from 0, such as 3,14,15, not {}", quotedName(promptIds_)));
        }
        if (promptText_.empty() && promptIds_.empty()) {
            const std::optional<Generation> saved = Generation::of(base, language);
            if (!saved || !count_) {
                return base;
            }
            prompt = saved->prompt;
        }
        try {
            return generationScenario(base, language, *prompt,
                                      count_.value_or(std::min(kUsualCount, roomAfter(language, *prompt))));
        } catch (const Error& error) {
            throw UsageError(fmt::format("{}: {}", base.model->path, error.what()));
        }
    }

    void generate(Debugger& debugger, const LanguageModel& language, const Generation& generation,
                  const Tokenizer& tokenizer)
    {
        if (!json_) {
            fmt::print("Prompt: {}\n{:>10}  {:>8}  Candidates, the chosen token first\n",
                       tokenIdsText(generation.prompt), "Invocation", "Position");
        }
        debugger.setObserver({.finished = [&] {
            if (debugger.moment().invocation < generation.firstChoice()) {
                return;
            }
            transcript_.add(debugger.model(), language.logits, debugger.value(language.logits), top_.value_or(1));
            if (!json_) {
                printChoice(generation, tokenizer);
            }
            if (transcript_.endsWithOneOf(tokenizer.stops)) {
                metStopToken_.request();
            }
        }});
        debugger.run({}, metStopToken_);
        debugger.setObserver({});
    }

    /// At once, because a large model takes seconds for each.
    void printChoice(const Generation& generation, const Tokenizer& tokenizer) const
    {
        const int64_t index = std::ssize(transcript_.tokens) - 1;
        const auto textOf = [&](const Candidate& candidate) {
            const std::string piece = tokenizer.pieceOf(candidate.token);
            return fmt::format("{}{} {:.1f}%", candidate.token, piece.empty() ? "" : " " + quotedName(piece),
                               100 * candidate.probability);
        };
        fmt::print("{:>10}  {:>8}  {}\n", generation.firstChoice() + index, std::ssize(generation.prompt) + index,
                   listText(transcript_.candidates.back(), textOf));
        std::fflush(stdout);
    }

    void printEnd(const Tokenizer& tokenizer, bool ended, const std::optional<PrefillCheck>& check) const
    {
        fmt::print("Tokens: {}{}\n", transcript_.tokens.empty() ? "none" : tokenIdsText(transcript_.tokens),
                   ended ? " (ended by a stop token)" : "");
        if (tokenizer.hasText()) {
            fmt::print("Text: {}\n", printableLines(tokenizer.decode(transcript_.tokens)));
        }
        if (check) {
            fmt::print("Prefill check {}: {}\n", check->mismatch ? "failed" : "passed", check->message());
        }
    }

    Json report(const Generation& generation, const Tokenizer& tokenizer) const
    {
        Json result{{"prompt", generation.prompt}, {"tokens", transcript_.tokens}};
        if (tokenizer.hasText()) {
            result["text"] = tokenizer.decode(transcript_.tokens);
        }
        Json steps = Json::array();
        for (int64_t index = 0; index < std::ssize(transcript_.tokens); ++index) {
            Json candidates = Json::array();
            for (const auto& [token, logit, probability] : transcript_.candidates[index]) {
                candidates.push_back({{"token", token},
                                      {"piece", tokenizer.hasText() ? Json(tokenizer.pieceOf(token)) : Json()},
                                      {"logit", jsonNumber(static_cast<float>(logit))},
                                      {"probability", jsonNumber(static_cast<float>(probability))}});
            }
            steps.push_back({{"invocation", generation.firstChoice() + index},
                             {"position", std::ssize(generation.prompt) + index},
                             {"candidates", std::move(candidates)}});
        }
        result["steps"] = std::move(steps);
        return result;
    }

    ScenarioArguments scenario_;
    StopArguments stops_;
    std::string promptText_;
    std::string promptIds_;
    std::optional<int64_t> count_;
    Path tokenizerPath_;
    std::string startToken_;
    std::vector<std::string> stopTokens_;
    std::optional<int64_t> top_ = 5;
    std::optional<double> tolerance_;
    bool noStop_ = false;
    bool checksPrefill_ = false;
    bool json_ = false;
    Transcript transcript_;
    CancelFlag metStopToken_;
};

} // namespace

std::unique_ptr<Command> makeGenerateCommand()
{
    return std::make_unique<GenerateCommand>();
}

} // namespace tensorstep::app
