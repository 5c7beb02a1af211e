#pragma once

#include "core/analysis/language/prefill_check.h"
#include "ui/framework/panel/panel.h"
#include "ui/panels/generate/token_view.h"

#include <QTimer>

class QComboBox;
class QLineEdit;
class QSpinBox;

namespace tensorstep::ui {

/// Makes a language model's generation the session's scenario, and shows the tokens of any scenario that is one.
class GeneratePanel : public Panel {
public:
    explicit GeneratePanel(Session& session);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    struct Progress;

    void makeControls();
    void loadTokenizer(const QString& path);
    /// Throws an Error for what is wrong with it.
    TokenIds typedPrompt() const;
    void generate();
    void check();
    void showMismatch(const PrefillCheck::Mismatch& mismatch, const TokenIds& prompt);
    void transcribe(const LanguageModel& language, const Tokenizer& tokenizer);
    void showProgress();
    void goToInvocation(int64_t invocation, bool isChoice);
    void withLanguage(const std::function<void(const LanguageModel&)>& action);

    QComboBox* form_;
    QLineEdit* prompt_;
    QSpinBox* count_;
    QList<QAction*> actions_;
    TokenView* tokens_;
    QLabel* text_;
    QLabel* verdict_;

    std::optional<LanguageModel> language_;
    std::optional<Tokenizer> tokenizer_;
    QString tokenizerPath_;
    /// The scenario that `progress_` is of.
    std::optional<LoadedScenario> transcribed_;
    std::shared_ptr<Progress> progress_;
    QTimer poll_;
    Job loading_;
    Job generating_;
    Job checking_;
};

} // namespace tensorstep::ui
