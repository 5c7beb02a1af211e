// Keeps docs/operators.md in step with the registry. UPDATE_DOCS=1 rewrites its table.

#include "core/kernels/registry/registry.h"
#include "core/platform/atomic_file.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QFile>
#include <QTest>

using namespace tensorstep;
using namespace tensorstep::kernels;

namespace {

constexpr std::string_view kTableHeader = "| Operator | Versions | Types |\n|---|---|---|\n";

QString versionsOf(Op op)
{
    const VersionRange versions = stockVersions(op);
    if (versions.empty()) {
        return op == Op::Custom ? "custom" : "";
    }
    return versions.min == versions.max ? QString::number(versions.min)
                                        : QString("%1–%2").arg(versions.min).arg(versions.max);
}

std::string supportTable()
{
    QStringList rows;
    for (const auto& [key, entry] : builtinRegistry().entries()) {
        QStringList forms;
        for (const Form& form : entry.forms) {
            forms << QString::fromStdString(toString(form)).replace('|', '/');
        }
        rows << QString("| `%1` | %2 | %3 |\n")
                    .arg(OperatorCode{key.first, key.second}.name().c_str(), versionsOf(key.first), forms.join("<br>"));
    }
    rows.sort(Qt::CaseInsensitive);
    return std::string(kTableHeader) + rows.join("").toStdString();
}

} // namespace

class SupportTableTest : public QObject {
    Q_OBJECT

private slots:
    void everyStockOperatorHasAKernel()
    {
        int stock = 0;
        QStringList missing;
        for (int code = 0; code < kOpCount; ++code) {
            if (const auto op = static_cast<Op>(code); op != Op::Custom && !stockVersions(op).empty()) {
                ++stock;
                const auto found = builtinRegistry().entries().find({op, ""});
                if (found == builtinRegistry().entries().end() || found->second.forms.empty()) {
                    missing << toString(op).c_str();
                }
            }
        }
        for (const char* name :
             {"AudioSpectrogram", "Mfcc", "NumericVerify", "TFLite_Detection_PostProcess", "aeq.hadamard_rotation"}) {
            if (!builtinRegistry().entries().contains({Op::Custom, name})) {
                missing << name;
            }
        }
        QCOMPARE(stock, 172);
        QCOMPARE(missing.join(' '), "");
    }

    void theDocumentedTableIsCurrent()
    {
        QFile file(test::sourcePath("docs/operators.md"));
        QVERIFY(file.open(QIODevice::ReadOnly));
        const std::string page = file.readAll().toStdString();
        const size_t start = page.find(kTableHeader);
        QVERIFY(start != std::string::npos);
        const std::string current = page.substr(0, start) + supportTable();
        if (qEnvironmentVariableIsSet("UPDATE_DOCS")) {
            writeFileAtomically(file.fileName().toStdString(), current);
            QSKIP("rewrote docs/operators.md");
        }
        QVERIFY2(page == current, "docs/operators.md is stale: run this test with UPDATE_DOCS=1");
    }
};

TENSORSTEP_TEST(SupportTableTest)
#include "support_table_test.moc"
