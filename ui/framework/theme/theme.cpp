#include "ui/framework/theme/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPainter>
#include <QPalette>
#include <QProxyStyle>
#include <QStyleOption>
#include <QToolTip>

namespace tensorstep::ui {
namespace {

bool darkInForce = false;

/// Fusion without its bevels. A style rather than a style sheet, which would slow every widget down.
class FlatStyle : public QProxyStyle {
public:
    FlatStyle() : QProxyStyle("Fusion") {}

    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override
    {
        const QRect& box = option->rect;
        switch (element) {
        case CE_TabBarTabShape:
            if (option->state.testFlag(State_Selected)) {
                painter->fillRect(box.adjusted(4, box.height() - 2, -4, 0), theme().accent);
            } else if (option->state.testFlag(State_MouseOver)) {
                painter->fillRect(box, mix(theme().window, theme().text, 0.06));
            }
            break;
        case CE_ToolBar:
            painter->fillRect(box, theme().window);
            painter->fillRect(box.adjusted(0, box.height() - 1, 0, 0), theme().border);
            break;
        case CE_HeaderSection:
        case CE_HeaderEmptyArea:
            painter->fillRect(box, mix(theme().surface, theme().window, 0.6));
            painter->fillRect(box.adjusted(0, box.height() - 1, 0, 0), theme().border);
            painter->fillRect(box.adjusted(box.width() - 1, 4, 0, -4), theme().border);
            break;
        default: QProxyStyle::drawControl(element, option, painter, widget);
        }
    }

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override
    {
        const QRect& box = option->rect;
        if (element == PE_IndicatorDockWidgetResizeHandle) {
            const bool wide = box.width() > box.height();
            painter->fillRect(wide ? QRect(box.left(), box.center().y(), box.width(), 1)
                                   : QRect(box.center().x(), box.top(), 1, box.height()),
                              theme().border);
        } else if (element == PE_PanelButtonTool && option->state.testFlags(State_On | State_AutoRaise)) {
            painter->fillRect(box.adjusted(1, 1, -1, -1), theme().selection);
        } else if (element != PE_FrameTabBarBase && element != PE_FrameStatusBarItem) {
            QProxyStyle::drawPrimitive(element, option, painter, widget);
        }
        // Fusion outlines these in a darker shade of the window, which a dark window does not have.
        if (theme().dark && (element == PE_IndicatorCheckBox || element == PE_IndicatorItemViewItemCheck)) {
            painter->save();
            painter->setPen(option->state.testFlag(State_Enabled) ? theme().mutedText : theme().border);
            painter->setBrush(Qt::NoBrush);
            painter->setRenderHint(QPainter::Antialiasing);
            painter->drawRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5));
            painter->restore();
        }
    }

    void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                            const QWidget* widget) const override
    {
        if (control != CC_ScrollBar) {
            QProxyStyle::drawComplexControl(control, option, painter, widget);
            return;
        }
        const bool active = option->state.testAnyFlags(State_MouseOver | State_Sunken);
        painter->save();
        painter->fillRect(option->rect, theme().surface);
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Qt::NoPen);
        painter->setBrush(mix(theme().surface, theme().text, active ? 0.42 : 0.24));
        painter->drawRoundedRect(subControlRect(control, option, SC_ScrollBarSlider, widget).adjusted(3, 3, -3, -3), 3,
                                 3);
        painter->restore();
    }

    QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                           const QWidget* widget) const override
    {
        // Fusion draws a menu's arrow over the last letter of its button.
        const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option);
        const bool hasArrow =
            type == CT_ToolButton && button != nullptr && button->features.testFlag(QStyleOptionToolButton::HasMenu);
        return QProxyStyle::sizeFromContents(type, option, size, widget) + QSize(hasArrow ? 8 : 0, 0);
    }

    int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override
    {
        switch (metric) {
        case PM_TabBarTabHSpace: return 16;
        case PM_TabBarTabShiftVertical: return 0;
        case PM_DockWidgetSeparatorExtent: return 5;
        case PM_ScrollBarExtent: return 12;
        default: return QProxyStyle::pixelMetric(metric, option, widget);
        }
    }
};

QPalette paletteOf(const Theme& colours)
{
    QPalette palette(colours.dark ? mix(colours.window, colours.text, 0.08) : colours.surface, colours.window);
    palette.setColor(QPalette::Base, colours.surface);
    palette.setColor(QPalette::AlternateBase, mix(colours.surface, colours.window, 0.5));
    palette.setColor(QPalette::Highlight, colours.selection);
    palette.setColor(QPalette::Link, colours.accent);
    palette.setColor(QPalette::PlaceholderText, colours.mutedText);
    palette.setColor(QPalette::ToolTipBase, colours.surface);
    palette.setColor(QPalette::Mid, colours.border);
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                                           QPalette::ToolTipText, QPalette::HighlightedText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, mix(colours.window, colours.text, 0.38));
    }
    return palette;
}

} // namespace

const Theme& Theme::light()
{
    static const Theme kTheme{
        .dark = false,
        .window = 0xf3f4f7U,
        .surface = 0xffffffU,
        .canvas = 0xfafbfcU,
        .border = 0xd8dce3U,
        .text = 0x1f2530U,
        .mutedText = 0x667085U,
        .accent = 0x2563d9U,
        .selection = 0xcddffbU,
        .done = 0x1f8f55U,
        .next = 0xd98200U,
        .warning = 0xb26a00U,
        .error = 0xd1343bU,
        .flex = 0x8347d1U,
        .edited = 0xc2368fU,
        .series = {0x3b78d8U, 0xe08a2eU, 0x2f9e77U, 0xd1556bU, 0x8b68d0U, 0x2aa3b8U, 0xa08a3cU, 0x7b8794U}};
    return kTheme;
}

const Theme& Theme::night()
{
    static const Theme kTheme{
        .dark = true,
        .window = 0x23272fU,
        .surface = 0x1b1e25U,
        .canvas = 0x15181eU,
        .border = 0x383e4aU,
        .text = 0xe2e6edU,
        .mutedText = 0x98a2b3U,
        .accent = 0x6ea8ffU,
        .selection = 0x2c4470U,
        .done = 0x4cc38aU,
        .next = 0xffb638U,
        .warning = 0xf0b24aU,
        .error = 0xff6b70U,
        .flex = 0xb893f5U,
        .edited = 0xf283c6U,
        .series = {0x6ea8ffU, 0xf2a759U, 0x55c9a0U, 0xf08095U, 0xb095eeU, 0x58c7daU, 0xcbb663U, 0x9aa5b1U}};
    return kTheme;
}

const Theme& theme()
{
    return darkInForce ? Theme::night() : Theme::light();
}

void applyTheme(ThemeMode mode)
{
    // Asked once, before our own palette hides the desktop's.
    static const bool kDesktopIsDark = QApplication::palette().color(QPalette::Window).lightness() < 128;
    darkInForce = mode == ThemeMode::System ? kDesktopIsDark : mode == ThemeMode::Dark;
    if (dynamic_cast<FlatStyle*>(QApplication::style()) == nullptr) {
        QApplication::setStyle(new FlatStyle);
    }
    QApplication::setPalette(paletteOf(theme()));
    QToolTip::setPalette(paletteOf(theme()));
}

QFont monospaceFont()
{
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF(QApplication::font().pointSizeF());
    return font;
}

QColor mix(const QColor& from, const QColor& to, double amount)
{
    const auto between = [&](float a, float b) { return a + (b - a) * static_cast<float>(amount); };
    return QColor::fromRgbF(between(from.redF(), to.redF()), between(from.greenF(), to.greenF()),
                            between(from.blueF(), to.blueF()));
}

} // namespace tensorstep::ui
