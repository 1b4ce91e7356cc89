package figure

import (
	"fmt"
	"image/color"
	"io"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const curveHeight vg.Length = 290

// Detection plots the share caught against the share of false alarms, on a
// square-root axis that gives room to the low rates.
type Detection struct {
	// Corners are those of the staircase, by rising false alarms.
	Corners plotter.XYs
	// OperatingPoint holds one point or none.
	OperatingPoint plotter.XYs
}

// WriteSVG writes the figure as SVG.
func (d Detection) WriteSVG(w io.Writer) error { return writeSVG(w, curveHeight, d.draw) }

func (d Detection) draw(c draw.Canvas) error {
	p := newCurvePlot("False alarms (square-root scale)", "Caught")
	stairs := append(append(plotter.XYs{{}}, d.Corners...), plotter.XY{X: 1, Y: 1})
	p.Add(&plotter.Line{XYs: stairs, StepStyle: plotter.PostStep, LineStyle: draw.LineStyle{Color: blue, Width: 2}})
	if len(d.OperatingPoint) > 0 {
		mark := &plotter.Scatter{XYs: d.OperatingPoint, GlyphStyle: draw.GlyphStyle{Color: red, Radius: 4, Shape: draw.CircleGlyph{}}}
		p.Add(mark)
		p.Legend.Add("Operating point", mark)
	}
	p.X.Scale = squareRoot{}
	p.X.Tick.Marker, p.Y.Tick.Marker = percentTicks(0, 2, 5, 10, 25, 50, 100), percentTicks(0, 25, 50, 75, 100)
	drawPlot(c, p, 0)
	return nil
}

// A Series is a metric at each training size, with the distances to the ends of its interval.
type Series struct {
	plotter.XYs
	plotter.YErrors
}

// Add appends a value and its interval.
func (s *Series) Add(pairs int, value, low, high float64) {
	s.XYs = append(s.XYs, plotter.XY{X: float64(pairs), Y: value})
	s.YErrors = append(s.YErrors, struct{ Low, High float64 }{value - low, high - value})
}

// Learning plots held-out metrics against the number of training pairs.
type Learning struct{ SignAccuracy, Spearman Series }

// WriteSVG writes the figure as SVG.
func (l Learning) WriteSVG(w io.Writer) error { return writeSVG(w, curveHeight, l.draw) }

func (l Learning) draw(c draw.Canvas) error {
	p := newCurvePlot("Training pairs", "Held-out result")
	p.X.Tick.Marker = plot.TickerFunc(countTicks)
	for _, s := range []struct {
		name string
		Series
		style draw.GlyphStyle
	}{
		{"Sign accuracy", l.SignAccuracy, draw.GlyphStyle{Color: blue, Radius: 3, Shape: draw.CircleGlyph{}}},
		{"Spearman", l.Spearman, draw.GlyphStyle{Color: grey, Radius: 3, Shape: draw.BoxGlyph{}}},
	} {
		if s.Len() == 0 {
			continue
		}
		bars, err := plotter.NewYErrorBars(s.Series)
		if err != nil {
			return err
		}
		bars.Color = s.style.Color
		marks := &plotter.Scatter{XYs: s.XYs, GlyphStyle: s.style}
		p.Add(bars, marks, &plotter.Line{XYs: s.XYs, LineStyle: draw.LineStyle{Color: s.style.Color, Width: 1.5}})
		p.Legend.Add(s.name, marks)
	}
	drawPlot(c, p, 0)
	return nil
}

// newCurvePlot returns a plot with a grid, whose axes hold at least [0, 1].
func newCurvePlot(xLabel, yLabel string) *plot.Plot {
	p := newPlot(xLabel, yLabel)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 1, 0, 1
	p.Legend = newLegend()
	p.Legend.Top, p.Legend.Left = false, false
	faint := draw.LineStyle{Color: color.Gray{Y: 0xdd}, Width: 0.5}
	p.Add(&plotter.Grid{Vertical: faint, Horizontal: faint})
	return p
}

func percentTicks(percents ...float64) (ticks plot.ConstantTicks) {
	for _, p := range percents {
		ticks = append(ticks, plot.Tick{Value: p / 100, Label: fmt.Sprintf("%g%%", p)})
	}
	return ticks
}

// countTicks marks whole numbers, at the quarters of an axis that starts at 0.
func countTicks(_, most float64) (ticks []plot.Tick) {
	for quarter := range 5 {
		count := math.Round(most * float64(quarter) / 4)
		ticks = append(ticks, plot.Tick{Value: count, Label: fmt.Sprint(count)})
	}
	return ticks
}

// squareRoot scales an axis that runs from 0 to 1.
type squareRoot struct{}

func (squareRoot) Normalize(_, _, x float64) float64 { return math.Sqrt(x) }
