#pragma once

#include <QLockFile>
#include <QObject>
#include <QString>

#include <optional>

namespace tensorstep::ui {

class Session;

/// A file that says what this window has open, and that only a crash leaves behind.
class CrashNote : public QObject {
public:
    struct Contents {
        QString model;
        QString member;
    };

    CrashNote(Session& session, QObject* parent);
    ~CrashNote() override;

    /// Reads and removes the notes of windows that are gone, and returns the latest.
    static std::optional<Contents> takeAbandoned();

private:
    void write(const Session& session);

    QString path_;
    QLockFile lock_;
};

} // namespace tensorstep::ui
